"""`nirlab lab`."""

import hashlib
import os
import signal
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from nirlab.errors import NirlabError
from nirlab.files import read_bytes, write_bytes

PASSES_ON_OPTIONS = True

# The digests of the notebooks as they were handed out, a line each.
_RECEIPTS = ".nirlab-copies-1"


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Any other option goes to JupyterLab: --no-browser or --port=9000, say."
    parser.add_argument(
        "--dir",
        default="nirlab-notebooks",
        help="where the working copy is (default: nirlab-notebooks)",
    )


def main(args: Namespace) -> int:
    folder = Path(args.dir).expanduser().resolve()
    notebooks = copy_notebooks(shipped_notebooks(), folder)
    print(f"Your notebooks are in {folder}", flush=True)
    command = [
        *(sys.executable, "-m", "jupyterlab", f"--notebook-dir={folder}"),
        f"--LabApp.default_url=/lab/tree/{notebooks[0].name}",
    ]
    if not any(option.startswith(("--ip", "--ServerApp.ip")) for option in args.passed_on):
        command.append("--ip=127.0.0.1")  # Whatever a Jupyter configuration file says.
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in args.passed_on:
        command.append("--allow-root")  # Usual in a container.
    command += args.passed_on
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # So the kernel is the one that has nirlab.
    if os.name == "posix":
        os.execv(sys.executable, command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # JupyterLab handles Ctrl+C itself.
    return subprocess.call(command)


def shipped_notebooks() -> list[Path]:
    """They are inside the package when it is installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    for folder in (package / "notebooks", package.parent / "notebooks"):
        if notebooks := sorted(folder.glob("*.ipynb")):
            return notebooks
    raise NirlabError("this installation has no notebooks; install nirlab again")


def copy_notebooks(originals: list[Path], folder: Path) -> list[Path]:
    """Add the notebooks that are missing, and refresh those that have not been touched."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NirlabError(f"cannot make the folder {folder}: {error.strerror}") from None
    receipts = folder / _RECEIPTS
    handed_out = set(read_bytes(receipts).split()) if receipts.exists() else set()
    for original in originals:
        copy, content = folder / original.name, read_bytes(original)
        if not copy.exists() or _receipt(copy, read_bytes(copy)) in handed_out:
            write_bytes(copy, content)
            handed_out.add(_receipt(copy, content))
    write_bytes(receipts, b"\n".join(sorted(handed_out)) + b"\n")
    return [folder / original.name for original in originals]


def _receipt(copy: Path, content: bytes) -> bytes:
    return hashlib.sha256(copy.name.encode() + content).hexdigest().encode()
