"""Run clinrex from a clone, with nothing installed but Python 3.11 or later.

    python run.py demo              or any other clinrex command
    python run.py test [ARGUMENTS]  the tests; the arguments go to pytest

The first run makes .venv beside this file, and installs the project there.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(project: str, stamp: Path) -> None:
    """Install unless that was done for this pyproject.toml in this folder, so later runs need no network."""
    wanted = os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {VENV}. Where you read `clinrex`, type `python run.py`.", file=sys.stderr)
    if not any(PYTHON.parent.glob("pip*")):
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True, stdout=sys.stderr)
    subprocess.run(
        [PYTHON, "-m", "pip", "install", "-q", "-e", project], cwd=ROOT, check=True, stdout=sys.stderr
    )
    stamp.write_bytes(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("clinrex needs Python 3.11 or later.")
    testing = sys.argv[1:2] == ["test"]
    try:
        install(".[test]" if testing else ".", VENV / ("installed-test" if testing else "installed"))
    except subprocess.CalledProcessError:
        sys.exit("The install failed, for the cause above. Without a network, see docs/installing.md.")
    # Ctrl-C reaches the child too, which must be left to finish its files.
    signal.signal(signal.SIGINT, lambda *_: None)
    if testing:
        return subprocess.call([PYTHON, "-m", "pytest", *sys.argv[2:]], cwd=ROOT)
    return subprocess.call([PYTHON, "-P", "-m", "clinrex", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
