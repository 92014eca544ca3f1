"""Writing a file so that it is either whole or absent, and citing a file's name."""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from clinrex.errors import InputError, RunError


def unnamed_beside(target: Path) -> IO[bytes]:
    """A file that may hold note text: the system removes it with its process, however that ends.

    It lies beside an output, where patient text is expected, and not in the system's folder.
    """
    # On Windows, `tempfile` tries name after name for hours in a folder that it may not write to.
    probe = target.parent / f".{os.urandom(8).hex()}"
    probe.touch()
    probe.unlink()
    return tempfile.TemporaryFile(dir=target.parent)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Give a file to write, which takes the place of `path` only if the block succeeds."""
    target = Path(path)
    try:
        with unnamed_beside(target) as unnamed:
            yield unnamed
            _publish(unnamed, target)
    except OSError as error:
        raise unwritable(target, error) from None


def _publish(unnamed: IO[bytes], target: Path) -> None:
    """Only a rename replaces a file in one step, and a file that has no name cannot be renamed."""
    partial = Path(f"{target}.partial")
    partial.unlink(missing_ok=True)
    unnamed.seek(0)
    try:
        with partial.open("xb") as copy:
            with suppress(OSError):  # There may be no earlier file, or no permissions on this disk.
                partial.chmod(target.stat().st_mode | stat.S_IWUSR)
            shutil.copyfileobj(unnamed, copy)
            copy.flush()
            os.fsync(copy.fileno())
        partial.replace(target)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def as_written(name: str) -> str:
    """Text that holds a file's name, fit to be stored. Python escapes the bytes that the locale lacks."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def unwritable(path: str | os.PathLike[str], error: OSError) -> InputError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return RunError(f"{path}: cannot be written ({error.strerror}). Make room on its disk.")
    return InputError(
        f"{path}: cannot be written ({error.strerror}). "
        "Check that its folder exists, and that no other program has it open."
    )


def check_writable(path: str | os.PathLike[str]) -> None:
    """Find out now, not after the work, that a file is read-only, open in Excel, or has no folder."""
    target = Path(path)
    try:
        if target.is_file() or target.is_dir():
            target.open("r+b").close()
        elif target.exists():
            raise InputError(f"{target}: it is a device or a pipe. Use -o - to write to standard output.")
        unnamed_beside(target).close()
    except OSError as error:
        raise unwritable(target, error) from None


def check_apart(output: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    for each in inputs:
        with suppress(OSError):  # One of them is not there, so they differ.
            if Path(output).samefile(each):
                raise InputError(f"{output}: it is also an input, which would be lost. Give -o another name.")
