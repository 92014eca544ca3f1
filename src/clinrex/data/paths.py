"""Finding and opening input files: globs, folders, gzip, encodings, and the limits on their size."""

import glob
import gzip
import io
import logging
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import filterfalse, takewhile
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

from clinrex.data.labels_file import is_labels_file
from clinrex.data.options import STORED_FORMATS
from clinrex.data.text_tables import HEAD_BYTES, is_table
from clinrex.errors import InputError
from clinrex.files import as_written

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

MOST_LINE = 64 << 20
"""The longest line or cell: room for the longest note with every character escaped."""
MOST_WHOLE = 512 << 20
"""The most bytes, once unpacked, of a file that cannot be streamed."""

EHOST_ENDING = ".knowtator.xml"
BOM = "\ufeff"
_SURROGATE = re.compile("[\ud800-\udfff]")

_LITTER = re.compile(
    r"\.|~\$|_SUCCESS|_temporary|__MACOSX|(?i:thumbs\.db|desktop\.ini)$|.*\.(resume|partial)$"
)
"""Hidden files, and what Office, Spark, macOS, Windows and an unfinished run leave beside data."""
_README = re.compile(r"(?i)(read_?me|licen[cs]e)(\.txt|\.md)?")

_PATH_START = re.compile(r"[A-Za-z]:[\\/]|\\\\|(~|\.\.?)?/\S|\.\.?\\")
_PATH_END = re.compile(r"(?i)\.(xls[bx]?|ods|doc|dat|xml|md|gz|\*)\Z|[\\/]\*+\Z")
_ONE_WORD = re.compile(r"[\w.*?\[\]\\/-]+")
_LONGEST_PATH = 1024
_WIDE = re.compile(r"(?:[^\0]\0){3}")
_SNIFFED = 3
"""Of many .txt files, the first few say whether they are notes or the parts of a table."""

_FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".csv", ".psv"), "csv"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".json": "json",
    ".txt": "text",
    **dict.fromkeys((".rtf", ".html", ".htm", ".docx", ".pdf", ".zip"), "document"),
    ".ann": "brat",
    ".vtt": "vtt",
}


class File(NamedTuple):
    """An input file. `name` is its path below the folder or glob that it was found by."""

    path: Path
    name: str
    format: str


def format_of(path: PurePath) -> str | None:
    """The format that a file's extension stands for.

    >>> format_of(Path("Notes.CSV.gz"))
    'csv'
    """
    name = path.name.lower()
    return "ehost" if name.endswith(EHOST_ENDING) else _FORMATS.get(Path(name.removesuffix(".gz")).suffix)


def is_text_file(path: PurePath) -> bool:
    return format_of(path) == "text"


def is_note_file(path: PurePath) -> bool:
    """Whether a member of a zip file is a note."""
    return format_of(path) in ("text", "document") and path.suffix.lower() not in (".zip", ".gz")


def is_stray(path: PurePath) -> bool:
    return any(_LITTER.match(part) for part in path.parts) or bool(_README.fullmatch(path.name))


def may_be_path(text: str) -> bool:
    """Whether a string is a path or a glob, and not a note that was passed in place of one.

    >>> may_be_path("My notes/*.csv"), may_be_path("notes_2024"), may_be_path("BP 120/80 today.")
    (True, True, False)
    """
    if os.path.lexists(text):
        return True
    if len(text) > _LONGEST_PATH or re.search(r"[\0\t\r\n]", text):
        return False
    if _ONE_WORD.fullmatch(text) or _PATH_START.match(text) or _PATH_END.search(text):
        return True
    if format_of(Path(text)):
        return True
    return bool(re.search(r"[*?\[]", text)) and next(glob.iglob(text), None) is not None  # noqa: PTH207


def shown(path: PathLike) -> str:
    """A path for a message, which must not quote a note that was passed in place of one."""
    return str(path) if may_be_path(str(path)) else "the path given (not shown, as it may be a note)"


def stem_of(name: str) -> str:
    return re.sub(r"(?i)\.\w+(\.gz)?$", "", name)


def as_paths(paths: Paths) -> list[Path]:
    listed = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if not listed or not all(isinstance(path, str | os.PathLike) and str(path) for path in listed):
        raise InputError("expected a file, a folder, a glob, a list of those, or a frame.")
    return list(map(Path, listed))


def find_files(paths: Paths, format: str | None, first: Sequence[str] = ()) -> list[File]:
    """The files that paths, globs and folders stand for.

    A folder gives its files of one of the formats in `first`, or else its text files or its tables.
    """
    found: dict[Path, None] = {}
    roots: dict[Path, None] = {}
    for given in as_paths(paths):
        for path in _matches(given):
            found |= dict.fromkeys(_inside(path, format, first) if path.is_dir() else [path])
            roots[path if path.is_dir() else path.parent] = None
    levels = zip(*(root.absolute().parts for root in roots), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    files = [
        File(path, as_written("/".join(path.absolute().parts[depth:])), format or _known_format(path))
        for path in found
    ]
    if not format and _are_tables([path for path in found if is_text_file(path)]):
        return [file._replace(format="csv") if is_text_file(file.path) else file for file in files]
    return files


def _are_tables(texts: Sequence[Path]) -> bool:
    """Database tools and Excel save tables as .txt. A text that has annotations beside it is a note."""
    with suppress(InputError):  # It is reported when its turn comes.
        return bool(texts) and all(
            not path.with_suffix(".ann").exists() and is_table(_head(path)) for path in texts[:_SNIFFED]
        )
    return False


def _head(path: Path) -> bytes:
    with opened(path) as (stream, _):
        return stream.read(HEAD_BYTES)


def _matches(path: Path) -> list[Path]:
    if not may_be_path(str(path)):
        raise InputError(
            f"{shown(path)}: no such file or folder. Check the path. In Python, give texts in a list."
        )
    try:
        if path.is_dir() or path.is_file():
            return [path]
        if path.exists():
            raise InputError(f"{path}: is a pipe or a device. Save its contents as a file.")
    except OSError as error:
        raise unreadable(path, error) from None
    # Windows shells leave globs to the program. Path.glob takes no absolute pattern.
    matches = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    matches = [match for match in matches if not _LITTER.match(match.name)]
    if not matches:
        raise InputError(f"{path}: no such file or folder. Check the path.")
    return sorted([match for match in matches if match.is_file()] or matches, key=in_order)


def _inside(folder: Path, format: str | None, first: Sequence[str]) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise unreadable(Path(error.filename), error)

    by_format = defaultdict(list)
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = filterfalse(_LITTER.match, folders)
        for name in filterfalse(_LITTER.match, names):
            by_format["readme" if _README.fullmatch(name) else format_of(Path(name))].append(
                Path(parent, name)
            )
    texts, tables = by_format["text"], [file for each in STORED_FORMATS for file in by_format[each]]
    # A report or a zip file beside tables is a stray, while a list of patients may lie beside many documents.
    if texts or format == "text" or len(by_format["document"]) > len(tables):
        texts += by_format.pop("document", [])
    if format in ("label-studio", "doccano", "prodigy"):
        choices = [by_format["json"] + by_format["jsonl"]]
    elif format:
        choices = [by_format[format], texts, by_format[None]]
    elif texts and tables and not any(by_format[each] for each in ("brat", "ehost", *first)):
        raise InputError(
            f"{folder}: holds both text files and tables. Say which to read, with --format text "
            f"or --format {format_of(tables[0])}, or with a glob."
        )
    else:
        choices = [*(by_format[each] for each in first), texts, tables]
    chosen = next(filter(None, choices), None)
    if not chosen:
        raise InputError(
            f"{folder}: holds no file to read. Notes in a folder end in .txt, .rtf, .html, .docx or .pdf."
        )
    unread = len(texts) + len(tables) + len(by_format[None]) + len(by_format["document"]) - len(chosen)
    if unread and not format and chosen in (texts, tables):
        kind = "text files" if chosen is texts else "tables"
        logging.getLogger("clinrex").warning(
            f"{folder}: reading its {kind}, and not its other files ({unread}). --format or a glob chooses."
        )
    return sorted(chosen, key=in_order)


def size_of(path: Path) -> int:
    """0 for a file that cannot be read, which is reported when its turn comes."""
    try:
        return path.stat().st_size
    except OSError:
        return 0


def in_order(path: PurePath) -> tuple[list[Any], str]:
    """Note 2 before note 10, the same on every system."""
    parts = re.split("([0-9]+)", path.as_posix())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], path.as_posix()


def _known_format(path: Path) -> str:
    if found := format_of(path):
        return "text" if found == "document" else found
    if is_labels_file(path):
        return "jsonl"
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path}: this kind of workbook is not read. Save it as .xlsx.")
    if path.suffix.lower() in (".doc", ".odt", ".pages"):
        raise InputError(f"{path}: this kind of document is not read. Save it as .docx.")
    raise InputError(f"{path}: its extension does not say what it is. Pass --format, such as --format csv.")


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
    parts: list[bytes] = []
    with opened(path) as (stream, _):
        # In pieces, as one read would reserve the whole limit.
        while len(parts) << 20 <= most and (part := stream.read(1 << 20)):
            parts.append(part)
    if sum(map(len, parts)) > most:
        raise InputError(f"{path}: is over the limit of {most >> 20} MB for such a file. Split it.")
    return b"".join(parts)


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
