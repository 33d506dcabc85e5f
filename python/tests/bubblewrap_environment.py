"""For tests only: a Harbor environment that needs no container engine.

A trial gets one bubblewrap with a writable root, its own processes and the host's programs. It knows the WORKDIR, ENV,
COPY and RUN lines of simple Dockerfiles. It accepts every network policy and enforces none.
"""

import asyncio
import os
import shlex
import shutil
import tempfile
import uuid
from pathlib import Path
from string import Template
from typing import Any

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.models.task.config import NetworkPolicy

SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc"]
FOLDERS = ["tmp", "root", "home", "srv", "opt", "run", "var/tmp", "var/log", "logs/agent", "logs/verifier"]


class Bubblewrap(BaseEnvironment):
    def __init__(self, *args: Any, lent: list[str], variables: dict[str, str], **kwargs: Any) -> None:
        """`lent` are more of the host's paths to read. `variables` are those of the base image."""
        super().__init__(*args, **kwargs)
        self.lent = lent
        self.variables = {"HOME": "/root", **variables}
        self.workdir = "/"

    @staticmethod
    def type() -> str:
        return "bubblewrap"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(
            disable_internet=True,
            dynamic_network_policy=True,
            network_allowlist=True,
            network_allowlist_ipv4_addresses=True,
        )

    def _validate_definition(self) -> None:
        self.dockerfile = (self.environment_dir / "Dockerfile").read_text()

    async def _apply_network_policy(self, network_policy: NetworkPolicy) -> None:
        pass

    def _on_host(self, path: str) -> Path:
        return self.root / os.path.join(self.workdir, path).lstrip("/")

    async def start(self, force_build: bool) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="pawl-test-root-"))
        for folder in FOLDERS:
            (self.root / folder).mkdir(parents=True)
        # This shell starts every command, so that they all share one set of processes.
        self.shell = await asyncio.create_subprocess_exec(
            *["bwrap", "--die-with-parent", "--unshare-user", "--unshare-pid", "--clearenv"],
            *["--bind", str(self.root), "/", "--dev", "/dev", "--proc", "/proc"],
            *[word for path in [*SYSTEM, *self.lent] for word in ("--ro-bind-try", path, path)],
            "/bin/bash",
            stdin=asyncio.subprocess.PIPE,
        )
        for line in self.dockerfile.splitlines():
            await self._build(*line.partition(" ")[::2])

    async def _build(self, name: str, rest: str) -> None:
        if name == "WORKDIR":
            self.workdir = rest
            self._on_host(".").mkdir(parents=True, exist_ok=True)
        elif name == "ENV":
            words = shlex.split(Template(rest).substitute(self.variables))
            self.variables.update(word.partition("=")[::2] for word in words)
        elif name == "COPY":
            source, target = rest.split()
            await self.upload_dir(self.environment_dir / source, target)
        elif name == "RUN" and (await self.exec(rest)).return_code != 0:
            raise RuntimeError(f"RUN {rest} failed")

    async def stop(self, delete: bool) -> None:
        await self.shell.communicate(b"exit\n")
        shutil.rmtree(self.root)

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        shutil.copy(source_path, self._on_host(target_path))

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        shutil.copytree(source_dir, self._on_host(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        shutil.copy(self._on_host(source_path), target_path)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        shutil.copytree(self._on_host(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        variables = [f"{name}={value}" for name, value in {**self.variables, **(self._merge_env(env) or {})}.items()]
        words = shlex.join(["/usr/bin/env", "-C", cwd or self.workdir, *variables, "bash", "-c", command])
        stem = f"/run/{uuid.uuid4().hex}"
        assert self.shell.stdin
        self.shell.stdin.write(f"{{ {words} >{stem}.out 2>{stem}.err; echo $? >{stem}.code; }} </dev/null &\n".encode())
        out, err, code = (self._on_host(f"{stem}.{part}") for part in ("out", "err", "code"))
        while not (code.exists() and code.read_text()):
            if self.shell.returncode is not None:
                raise RuntimeError("bubblewrap has ended")
            await asyncio.sleep(0.01)
        return ExecResult(stdout=out.read_text(), stderr=err.read_text(), return_code=int(code.read_text()))
