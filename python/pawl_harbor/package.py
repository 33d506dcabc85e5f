"""What goes from the host's Pawl into a container."""

import json
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAIN = "dist/cli/main.js"
# Not `suites`, which holds tests and solutions.
SHIPPED = ("dist", "presets", "examples")
HOST_ONLY = ("scripts", "devDependencies", "optionalDependencies")


def checked_root() -> Path:
    if not (ROOT / MAIN).is_file():
        raise RuntimeError(f"{ROOT} holds no built Pawl. Build it, and put its python folder on PYTHONPATH.")
    return ROOT


def copy_package(target: Path) -> None:
    """The same code as on the host, without the local model's engine."""
    root = checked_root()
    for name in SHIPPED:
        shutil.copytree(root / name, target / name)
    manifest = json.loads((root / "package.json").read_bytes())
    (target / "package.json").write_text(json.dumps({key: manifest[key] for key in manifest if key not in HOST_ONLY}))
    if (root / "package-lock.json").is_file():
        shutil.copy(root / "package-lock.json", target)


def copy_harness(harness: str, target: Path) -> None:
    """A preset, a folder or a hash as a folder that needs no other."""
    command = ["node", str(checked_root() / MAIN), "lineage", "checkout", "--", harness, os.fspath(target)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip())
