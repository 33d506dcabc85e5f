"""For tests only: a Harbor environment that needs no container engine.

Each command runs under bubblewrap on one writable root, with the host's programs. It knows the WORKDIR, ENV, COPY and
RUN lines of simple Dockerfiles. It confines nothing but writes, and treats an allowlist as the open network.
"""

import asyncio
import os
import shlex
import shutil
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.models.task.config import NetworkMode, NetworkPolicy

SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc"]


class Bubblewrap(BaseEnvironment):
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
        self.offline = network_policy.network_mode == NetworkMode.NO_NETWORK

    def _on_host(self, path: str) -> Path:
        return self.root / os.path.join(self.workdir, path).lstrip("/")

    async def start(self, force_build: bool) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="pawl-test-root-"))
        self.workdir = "/"
        self.offline = False
        self.variables = {"PATH": os.environ["PATH"], "HOME": "/root"}
        for folder in ["tmp", "root", "logs/agent", "logs/verifier", "logs/artifacts"]:
            (self.root / folder).mkdir(parents=True)
        for line in self.dockerfile.splitlines():
            name, _, rest = line.partition(" ")
            if name == "WORKDIR":
                self.workdir = rest
                self._on_host(".").mkdir(parents=True, exist_ok=True)
            elif name == "ENV":
                self.variables.update(word.split("=", 1) for word in shlex.split(rest))
            elif name == "COPY":
                source, target = rest.split()
                await self.upload_dir(self.environment_dir / source, target)
            elif name == "RUN" and (await self.exec(rest)).return_code != 0:
                raise RuntimeError(f"{line} failed")

    async def stop(self, delete: bool) -> None:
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
        lent = [*SYSTEM, *os.environ["TEST_IMAGE_FOLDERS"].split(":")]
        process = await asyncio.create_subprocess_exec(
            *["bwrap", "--die-with-parent", "--bind", str(self.root), "/", "--dev", "/dev", "--bind", "/proc", "/proc"],
            *[word for path in lent for word in ("--ro-bind-try", path, path)],
            *(["--unshare-net"] if self.offline else []),
            *["--chdir", cwd or self.workdir, "bash", "-c", command],
            env={**self.variables, **(self._merge_env(env) or {})},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        stdout, stderr = await process.communicate()
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=await process.wait())
