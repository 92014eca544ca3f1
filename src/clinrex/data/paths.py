"""Finds the input files that paths, globs and folders stand for, and the format of each."""

import glob
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import filterfalse, takewhile
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from clinrex.data.contents import opened, unreadable
from clinrex.data.labels_file import is_labels_file
from clinrex.data.options import STORED_FORMATS
from clinrex.data.text_tables import HEAD_BYTES, is_table
from clinrex.errors import InputError
from clinrex.files import as_written

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

EHOST_ENDING = ".knowtator.xml"

_LITTER = re.compile(
    r"\.|~\$|_SUCCESS|_temporary|__MACOSX|(?i:thumbs\.db|desktop\.ini)$|.*\.(resume|partial)$"
)
"""Hidden files, and what Office, Spark, macOS, Windows and an unfinished run leave beside data."""
_README = re.compile(r"(?i)(read_?me|licen[cs]e)(\.txt|\.md)?")

_PATH_START = re.compile(r"[A-Za-z]:[\\/]|\\\\|(~|\.\.?)?/\S|\.\.?\\")
_PATH_END = re.compile(r"(?i)\.(xls[bx]?|ods|doc|dat|xml|md|gz|\*)\Z|[\\/]\*+\Z")
_ONE_WORD = re.compile(r"[\w.*?\[\]\\/-]+")
_LONGEST_PATH = 1024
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

    @property
    def table_format(self) -> str:
        """Where only a table will do, a .txt file is one, whatever it looks like."""
        return "csv" if self.format == "text" and is_text_file(self.path) else self.format


def format_of(path: PurePath) -> str | None:
    """The format that a file's extension stands for.

    >>> format_of(Path("Notes.CSV.gz"))
    'csv'
    """
    name = path.name.lower()
    if name.endswith(EHOST_ENDING):
        return "ehost"
    name = name.removesuffix(".gz")
    return _FORMATS.get(name[name.rfind(".") :])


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
            if not _README.fullmatch(name):
                path = Path(parent, name)
                by_format[format_of(path)].append(path)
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
