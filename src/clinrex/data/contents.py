"""Opens an input file: gzip, encodings, and the limits on its size."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from clinrex.errors import InputError

MOST_LINE = 64 << 20
"""The longest line or cell: room for the longest note with every character escaped."""
MOST_WHOLE = 512 << 20
"""The most bytes, once unpacked, of a file that cannot be streamed."""

BOM = "\ufeff"
_SURROGATE = re.compile("[\ud800-\udfff]")
_WIDE = re.compile(r"(?:[^\0]\0){3}")
_PIECE_BYTES = 1 << 16


def size_of(path: Path) -> int:
    """0 for a file that cannot be read, which is reported when its turn comes."""
    try:
        return path.stat().st_size
    except OSError:
        return 0


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path}: cannot be read ({error.strerror}). Check its permissions, and close it in other programs."
    )


def empty(path: Path) -> InputError:
    return InputError(f"{path}: is empty. Export it again.")


def not_encoded(encoding: str) -> str:
    return (
        f"has bytes that are not {encoding}. Pass --encoding: Windows programs write cp1252 or utf-16 "
        "(utf-16-le, if the file has no byte-order mark)."
    )


def is_wide(text: str) -> bool:
    """Whether UTF-16 was read a byte at a time, which raises no error, but puts a NUL by each letter."""
    return bool(_WIDE.search(text, 0, 100))


def has_surrogate(text: str) -> bool:
    """Whether a text has undecoded bytes or half an emoji. Much quicker than a regex."""
    try:
        text.encode()
    except UnicodeError:
        return True
    return False


def storable(text: str) -> str:
    """The text with U+FFFD for each half of an emoji, which UTF-8 cannot hold."""
    return _SURROGATE.sub("\ufffd", text) if has_surrogate(text) else text


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def opened(path: Path, encoding: str | None = None) -> Iterator[tuple[Any, IO[bytes]]]:
    """A file's contents, unpacked, and the file on disk, whose position says how far reading has got.

    With an encoding the contents are text. Bad bytes pass as surrogates, to spoil one record and not the run.
    """
    try:
        with path.open("rb") as disk, gzip.GzipFile(fileobj=disk) if is_packed(path) else disk as stream:
            if not encoding:
                yield stream, disk
                return
            with io.TextIOWrapper(stream, encoding, "surrogateescape", newline="") as text:
                yield text, disk
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: is cut short, damaged or not gzip. Copy or export it again.") from None
    except UnicodeError:
        raise InputError(f"{path}: {not_encoded(str(encoding))}") from None
    except OSError as error:
        raise unreadable(path, error) from None


def read_bytes(path: Path, most: int = MOST_WHOLE) -> bytes:
    content = io.BytesIO()
    with opened(path) as (stream, _):
        # In pieces, as one read would reserve the whole limit.
        while piece := stream.read(_PIECE_BYTES):
            content.write(piece)
            if content.tell() > most:
                raise InputError(f"{path}: is over the limit of {most >> 20} MB for such a file. Split it.")
    return content.getvalue()


def read_text(path: Path, encoding: str, most: int = MOST_LINE) -> str:
    """A whole file, with its line ends as they are."""
    return decoded(read_bytes(path, most), encoding, str(path))


def decoded(content: bytes, encoding: str, name: str) -> str:
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name} line {line}: {not_encoded(encoding)}") from None
    if is_wide(text):
        raise InputError(f"{name}: {not_encoded(encoding)}")
    return text
