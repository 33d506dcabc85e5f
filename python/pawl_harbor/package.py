"""What goes from the host's Pawl into a container."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAIN = "dist/cli/main.js"
# Not `suites`, which holds tests and solutions.
SHIPPED = ("dist", "examples", "guest", "presets")
HOST_ONLY = ("scripts", "devDependencies", "optionalDependencies")
# Large, and never loaded by a turn with a remote model and no sandbox. Every trial would wait for their install.
UNUSED = ("@agentclientprotocol/", "@huggingface/", "@opentelemetry/", "bullmq", "ioredis", "just-bash", "libsql")


def checked_root() -> Path:
    if not (ROOT / MAIN).is_file():
        raise RuntimeError(f"{ROOT} holds no built Pawl. Build it, and install its python folder with pip install -e.")
    return ROOT


def copy_package(target: Path) -> None:
    """The same code as on the host, without the local model's engine."""
    root = checked_root()
    for name in SHIPPED:
        shutil.copytree(root / name, target / name)
    manifest = json.loads((root / "package.json").read_bytes())
    manifest["dependencies"] = {
        name: at for name, at in manifest["dependencies"].items() if not name.startswith(UNUSED)
    }
    (target / "package.json").write_text(json.dumps({key: manifest[key] for key in manifest if key not in HOST_ONLY}))
    if (root / "package-lock.json").is_file():
        shutil.copy(root / "package-lock.json", target)


def pawl(*args: str | Path) -> subprocess.CompletedProcess[str]:
    command = ["node", checked_root() / MAIN, *args]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)


def copy_harness(harness: str, target: Path) -> None:
    """A preset, a folder or a hash as a folder that needs no other. Its plugins get the key, so they must be trusted."""
    copied = pawl("harness", "copy", "--", harness, target)
    if copied.returncode != 0:
        raise RuntimeError(copied.stderr.strip())
    verified = pawl("plugin", "verify", target)
    if verified.returncode != 0:
        remedy = f"Read it, and then: pawl plugin trust {shlex.quote(harness)}"
        raise RuntimeError(verified.stderr.strip() or f"{harness} has a plugin that you do not trust. {remedy}")
