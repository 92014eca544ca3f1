"""Notes that are whole files: text, RTF, HTML, Word and PDF, loose or in a zip file."""

import io
import logging
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from clinrex.data.columns import checked
from clinrex.data.contents import BOM, MOST_LINE, decoded, opened, read_bytes, size_of, storable
from clinrex.data.paths import File, in_order, is_note_file, is_stray, stem_of
from clinrex.data.text_tables import has_header
from clinrex.errors import InputError

MOST_PACKING = 200
"""Notes unpack to at most about 20 times their size, and a zip bomb to 1,000 times or more."""

_LIBRARIES = {".docx": "mammoth", ".pdf": "pypdf"}
_SCAN_PIXELS = 500_000
"""A fax of a page has about two million, and a logo far fewer."""
_STAMP_CHARACTERS = 200
"""A fax machine or a records system prints a line or two on a scanned page."""


class NoteFile(NamedTuple):
    """A note's file. It can be sent to another process."""

    id: str
    place: str
    size: int
    """Its bytes on disk."""
    length: int
    """Its bytes once out of a zip file."""
    content: Callable[[], bytes]

    def text(self, encoding: str, may_be_table: bool = False) -> str:
        """Markup is left in, for the models to read through. Raises ValueError with the cause."""
        ending = _ending(self.place)
        try:
            if ending in _LIBRARIES:
                return checked(_converted(self.content(), ending))
            text = decoded(self.content(), encoding, self.place).removeprefix(BOM)
        except InputError as error:
            raise ValueError(str(error).removeprefix(self.place).lstrip(": ")) from None
        if may_be_table and ending == ".txt" and has_header(text):
            raise ValueError("is a table, and not one note. Give it by itself, or pass --format text.")
        return checked(text)


def documents_in(file: File, prefix: str = "") -> Iterator[NoteFile]:
    """The file itself or, if it is a zip file, the notes in it, whose ids begin with `prefix`."""
    if _ending(file.name) == ".zip":
        yield from _members(file.path, prefix)
        return
    _need_library(str(file.path))
    size = size_of(file.path)
    yield NoteFile(stem_of(file.name), str(file.path), size, size, partial(read_bytes, file.path, MOST_LINE))


def read_document(file: File, encoding: str) -> str:
    """The text of a file that must be one note."""
    if _ending(file.name) == ".zip":
        raise InputError(f"{file.path}: labelled notes are not read from a zip file. Unpack it.")
    (document,) = documents_in(file)
    try:
        return document.text(encoding)
    except ValueError as error:
        raise InputError(f"{file.path}: {error}") from None


def _ending(name: str) -> str:
    return "." + name.lower().removesuffix(".gz").rpartition(".")[2]


def _need_library(place: str) -> None:
    if (library := _LIBRARIES.get(_ending(place))) and not find_spec(library):
        raise InputError(f"{place}: Word and PDF files need an extra. Install clinrex[documents].")


def _members(path: Path, prefix: str) -> Iterator[NoteFile]:
    """Nothing is unpacked to disk, where note text could outlive the run."""
    with opened(path) as (_, disk):
        try:
            archive = _archive(disk, size_of(path))
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        files = [
            (PurePosixPath(member.filename.replace("\\", "/")), member)
            for member in archive.infolist()
            if not member.is_dir()
        ]
        files = [(name, member) for name, member in files if not is_stray(name)]
        notes = [(name, member) for name, member in files if is_note_file(name)]
        if not notes:
            raise InputError(
                f"{path}: holds no .txt, .rtf, .html, .docx or .pdf file. Unpack it, and give its tables."
            )
        if others := len(files) - len(notes):
            logging.getLogger("clinrex").warning(
                "%s: reading its notes, and not its other files (%s). Unpack it to read those.", path, others
            )
        for name, _ in notes:
            _need_library(f"{path}/{name}")
        for name, member in sorted(notes, key=lambda note: in_order(note[0])):
            id, sizes = prefix + stem_of(str(name)), (member.compress_size, member.file_size)
            yield NoteFile(id, f"{path}/{name}", *sizes, _unpacked(archive, member))


def _archive(stream: Any, size: int) -> zipfile.ZipFile:
    """A zip file that is safe to unpack: `zipfile` stops each member at the size that it declares."""
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise ValueError("is cut short, damaged or has a password. Copy or save it again.") from None
    members = archive.infolist()
    if sum(member.file_size for member in members) > max(MOST_LINE, MOST_PACKING * size):
        raise ValueError(f"unpacks to over the limit of {MOST_PACKING} times its size. Check its source.")
    # The other methods unpack without a bound.
    usual = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if any(member.flag_bits & 1 or member.compress_type not in usual for member in members):
        raise ValueError("has a password, or is packed in an unusual way. Unpack it, and give the folder.")
    return archive


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Callable[[], bytes]:
    """Read here, as each worker would take long to open a zip file of a million notes."""
    if member.file_size > MOST_LINE:
        return partial(_fail, f"is over the limit of {MOST_LINE >> 20} MB for such a file. Split it.")
    try:
        with archive.open(member) as stream:
            return partial(bytes, stream.read(member.file_size + 1))
    except MemoryError:
        raise
    except Exception:  # Damage shows as any of several errors.
        return partial(_fail, "is damaged. Copy or export the zip file again.")


def _fail(cause: str) -> bytes:
    raise ValueError(cause)


def _converted(content: bytes, ending: str) -> str:
    if ending == ".docx":
        parts = _archive(io.BytesIO(content), len(content)).infolist()
        if sum(part.file_size for part in parts if "/media/" not in part.filename) > MOST_LINE:
            raise ValueError(f"unpacks to over the limit of {MOST_LINE >> 20} MB for such a file. Split it.")
    try:
        text = _word_text(content) if ending == ".docx" else _pdf_text(content)
    except MemoryError:
        raise
    except Exception:  # The libraries raise errors of many kinds, whose messages may quote the note.
        raise ValueError(f"is damaged, has a password, or is not {ending}. Save it again.") from None
    if not text:
        raise ValueError("has no text, or has a scanned page. Put it through OCR, and give the text.")
    return storable(text)


def _word_text(content: bytes) -> str:
    """As HTML, which keeps the line breaks and table cells that plain text would run together."""
    import mammoth

    return mammoth.convert_to_html(io.BytesIO(content), convert_image=lambda _: []).value


def _pdf_text(content: bytes) -> str:
    """Nothing if any page is a scan, as the note would seem not to say what that page says."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Its warnings quote the file.
    texts = []
    for page in pypdf.PdfReader(io.BytesIO(content)).pages:
        texts.append(page.extract_text())
        if len(texts[-1].strip()) < _STAMP_CHARACTERS and _pixels(page) >= _SCAN_PIXELS:
            return ""
    return "\n".join(texts).strip()


def _pixels(holder: Any, depth: int = 3) -> int:
    """Of the pictures on a page, or in a form that the page draws."""
    resources = holder["/Resources"] if "/Resources" in holder else {}  # noqa: SIM401 (get leaves links)
    if not depth or "/XObject" not in resources:
        return 0
    drawn = [each.get_object() for each in resources["/XObject"].values()]
    return sum(
        each["/Width"] * each["/Height"] if "/Width" in each else _pixels(each, depth - 1) for each in drawn
    )
