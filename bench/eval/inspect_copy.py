"""The bench's task for Inspect: read a file, write its copy, reply. Usage: inspect_copy.py TRIALS CONCURRENCY URL"""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import TaskState, generate, use_tools
from inspect_ai.tool import Tool, tool
from inspect_ai.util import sandbox


@tool
def read() -> Tool:
    async def execute(path: str) -> str:
        """Read a file.

        Args:
            path: Its path.
        """
        return await sandbox().read_file(path)

    return execute


@tool
def write() -> Tool:
    async def execute(path: str, content: str) -> str:
        """Write a file.

        Args:
            path: Its path.
            content: Its text.
        """
        await sandbox().write_file(path, content)
        return "Written."

    return execute


@scorer(metrics=[accuracy()])
def copied() -> Scorer:
    async def score(_state: TaskState, target: Target) -> Score:
        return Score(value=int(await sandbox().read_file("out.txt") == target.text))

    return score


def main(trials: int, concurrency: int, url: str) -> None:
    samples = [Sample(input=f"Copy {n}.", target="some text", files={"in.txt": "some text"}) for n in range(trials)]
    task = Task(dataset=samples, solver=[use_tools(read(), write()), generate()], scorer=copied(), sandbox="local")
    [log] = eval(
        task,
        model="openai-api/bench/scripted",
        model_base_url=url,
        model_args={"stream": True},
        max_connections=concurrency,
        max_samples=concurrency,
        display="none",
    )
    assert log.results and log.results.completed_samples == trials, log.error
    assert log.results.scores[0].metrics["accuracy"].value == 1


main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
