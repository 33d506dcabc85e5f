import pLimit from 'p-limit'
import { hashOf } from '../../kernel/hash.js'
import { oneLine } from '../../kernel/text.js'
import { inWorkspace, passed, type Stage } from '../trial.js'
import { verify } from '../verify.js'
import type { Task } from './suite.js'

export interface Finding {
  task: string
  problem: 'solution-fails' | 'unrunnable' | 'passes-untouched' | 'duplicate' | 'group-split'
  detail: string
}

export interface SuiteCheck {
  ok: boolean
  tasks: number
  /** Tasks that nothing shows to be solvable: they have neither a solution nor an exact answer. */
  unproven: string[]
  findings: Finding[]
}

type Place = Omit<Stage, 'host'>

const SOLUTION_TIMEOUT_MS = 300_000
const CONCURRENCY = 4

function isProvable({ solution, expect: { answer, ...others } }: Task): boolean {
  return (
    solution !== undefined ||
    (answer?.equals !== undefined && Object.values(others).every((check) => check === undefined))
  )
}

/** A solution's output is its answer. One that prints nothing is tried on the other checks alone. */
function solutionFindings(place: Place, task: Task, signal: AbortSignal): Promise<Finding[]> {
  return inWorkspace(place, task, async (workspace) => {
    const ran = task.solution
      ? await workspace.run(task.solution, { timeoutMs: SOLUTION_TIMEOUT_MS, signal })
      : undefined
    const answer = ran?.output.trim() || task.expect.answer?.equals
    const expect = answer === undefined ? { ...task.expect, answer: undefined } : task.expect
    const grade = await verify(expect, workspace, answer ?? '', signal)
    if (passed(grade)) return []
    const own =
      ran && ran.exitCode !== 0 ? [`the solution itself failed: ${oneLine(ran.output, 200) || 'no output'}`] : []
    const problem = grade.missingProgram ? 'unrunnable' : 'solution-fails'
    return [{ task: task.id, problem, detail: [...own, ...grade.failures].join('; ') }]
  })
}

async function taskFindings(place: Place, task: Task, signal: AbortSignal): Promise<Finding[]> {
  signal.throwIfAborted()
  const untouched = await inWorkspace(place, task, (workspace) => verify(task.expect, workspace, '', signal))
  const solved = isProvable(task) ? await solutionFindings(place, task, signal) : []
  if (!passed(untouched)) return solved
  return [{ task: task.id, problem: 'passes-untouched', detail: 'an agent that does nothing passes' }, ...solved]
}

/** Each task that shares a key with an earlier one of another split. */
function acrossSplits(tasks: Task[], keyOf: (task: Task) => string | undefined): [Task, Task][] {
  const first = new Map<string, Task>()
  return tasks.flatMap((task): [Task, Task][] => {
    const key = keyOf(task)
    if (key === undefined) return []
    const earlier = first.get(key) ?? task
    first.set(key, earlier)
    return earlier.split === task.split ? [] : [[task, earlier]]
  })
}

function leaks(tasks: Task[]): Finding[] {
  // Case, spacing and a sentence's punctuation make no new task. Operators and digits do.
  const gist = ({ prompt, files }: Task): string =>
    hashOf([prompt.toLowerCase().replace(/[.,!?]+(?=\s|$)|['"\s]/g, ''), files])
  return [
    ...acrossSplits(tasks, gist).map(([task, twin]): Finding => {
      return {
        task: task.id,
        problem: 'duplicate',
        detail: `it is ${task.split}, and the same as ${twin.id} in ${twin.split}`,
      }
    }),
    ...acrossSplits(tasks, ({ group }) => group).map(([task, twin]): Finding => {
      return {
        task: task.id,
        problem: 'group-split',
        detail: `it is ${task.split}, and ${twin.id} of its group is ${twin.split}`,
      }
    }),
  ]
}

/** Finds the tasks whose score would not mean what it seems to. */
export async function checkSuite(place: Place, signal: AbortSignal): Promise<SuiteCheck> {
  const { tasks } = place.suite
  const limit = pLimit(CONCURRENCY)
  const checks = tasks.map((task) => limit(() => taskFindings(place, task, signal)))
  // Every workspace is closed before a failure is passed on.
  await Promise.allSettled(checks)
  const findings = [...(await Promise.all(checks)).flat(), ...leaks(tasks)]
  const unproven = tasks.filter((task) => !isProvable(task)).map(({ id }) => id)
  return { ok: findings.length === 0, tasks: tasks.length, unproven, findings }
}
