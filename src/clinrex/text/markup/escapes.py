"""Characters that an export wrote as escapes: by Excel, HL7 version 2, JSON or HTML."""

import re
from html import unescape
from html.entities import html5, name2codepoint

from clinrex.text.markup.rewriting import Rewrite, rewrite_matches
from clinrex.text.markup.rtf import RTF_START

# Excel escapes control characters and the underscore. Other codes, as in `scan_x1024_`, are parts of names.
_EXCEL_ESCAPE = re.compile(r"_x000[Dd]_(?:\r?\n|_x000[Aa]_)|_x(00[01][0-9A-Fa-f]|0020|005[Ff])_")


def read_excel_escapes(text: str) -> Rewrite | None:
    if "_" not in text or "_x00" not in text:
        return None
    return rewrite_matches(text, _EXCEL_ESCAPE, _excel_character)


def _excel_character(found: re.Match[str]) -> str:
    character = chr(int(found[1], 16)) if found[1] else "\n"
    return "\n" if character == "\r" else character if character in "\n\t\v\f_" else " "


# A path has a file ending, a folder that no escape could start, or a drive that is no heading of a SOAP note.
_WINDOWS_PATH = r"""(?<![^\s("'])(?:
    (?:[A-Za-z]:|\\\\[\w.-]++)(?>\\[\w$-]++){1,20}+\.[a-z][a-z0-9]{1,3}\b
    | (?:[A-Za-z]:|\\\\[\w.-]++)\\(?![nrt"]|X0|[HNE]\\)[\w$-]++(?>\\[\w$-]++)*+
    | [C-HU-Z]:(?>\\[a-z]{2}[\w$-]*+)++(?!\S) | C:\\te?mp\b )"""

_HL7_SIGNS = {"F": "|", "S": "^", "T": "&", "R": "~", "E": "\\", "H": "", "N": ""}
_HL7_ESCAPE = re.compile(
    rf"""{_WINDOWS_PATH}
    | (?<![\w\\])[A-Za-z]\\[FSRHN]\\[A-Za-z](?![\w\\])  # Shorthand, as in "no M\R\G".
    | \\(?P<doubled>\\)?(?: (?P<sign>[FSTREHN]) | X(?P<hex>(?>[0-9A-Fa-f]{{2}})++)
      | \.(?P<command>(?i:br|sp|ce|sk|in|ti|fi|nf))[ ]?[+-]?(?P<count>[0-9]{{0,3}}) )\\(?(doubled)\\)""",
    re.X,
)


def read_hl7_escapes(text: str) -> Rewrite | None:
    if "\\" not in text or RTF_START in text:
        return None
    return rewrite_matches(text, _HL7_ESCAPE, _hl7_characters)


def _hl7_characters(found: re.Match[str]) -> str:
    if found["sign"]:
        return _HL7_SIGNS[found["sign"]]
    if found["hex"]:
        data = bytes.fromhex(found["hex"]).replace(b"\r\n", b"\n")
        try:
            return data.decode()
        except UnicodeDecodeError:
            return data.decode("cp1252", "replace")
    if not found["command"]:
        return found[0]
    command = found["command"].lower()
    if command == "sp" and int(found["count"] or 1) > 1:
        return "\n\n"
    return {"br": "\n", "sp": "\n", "ce": "\n", "sk": " "}.get(command, "")


_TYPED_ESCAPE = re.compile(
    rf"""{_WINDOWS_PATH}
    | (?P<line>\\\\?r\\\\?n | \\\\?n | \\r(?![a-z])) | (?P<tab>(?<![A-Za-z])\\t | \\t(?![a-z]))
    | \\u(?P<code>[0-9a-cA-Ce-fE-F][0-9a-fA-F]{{3}}) | \\(?P<sign>["/])""",
    re.X,
)
_TYPED_IN_RTF = re.compile(r"\\(?:(?P<line>r\\n|n)|(?P<sign>[\\\"/]))")
# Someone who types `yes\no`, `Y\n` or `r\t pain` means a slash.
_BACKSLASH_AS_SLASH = re.compile(r"(?<=[A-Za-z])\\[nrt][a-z]|(?<=\b[A-Za-z])\\[nrt](?![\w\\])")
_ENOUGH_TYPED_LINES = 3


def read_typed_escapes(text: str) -> Rewrite | None:
    r"""Read `\n` and its kin, where the note as a whole shows that they are escapes."""
    if "\\" not in text or RTF_START in text:
        return None
    if "{\\\\rtf" in text:
        return rewrite_matches(text, _TYPED_IN_RTF, _typed_character)
    sure = lines = 0
    for found in _TYPED_ESCAPE.finditer(text):
        if found.lastgroup in ("line", "tab", "code"):
            sure += not _BACKSLASH_AS_SLASH.match(text, found.start())
            lines += found.lastgroup == "line"
    real_lines = text.strip().count("\n")
    if sure > real_lines or (not real_lines and lines >= _ENOUGH_TYPED_LINES):
        return rewrite_matches(text, _TYPED_ESCAPE, _typed_character)
    return None


def _typed_character(found: re.Match[str]) -> str:
    if found.lastgroup == "code":
        return chr(int(found["code"], 16))
    if found.lastgroup == "sign":
        return found["sign"]
    return {"line": "\n", "tab": "\t"}.get(found.lastgroup or "", found[0])


_ENTITY = re.compile(
    r"""&(?P<again>(?>amp;)*+)(?:(?P<number>\#[0-9]{1,7}|\#[xX][0-9a-fA-F]{1,6});|(?P<name>[A-Za-z][A-Za-z0-9]{1,31});
    |(?P<bare>nbsp|[lg]t(?=[ ]?[0-9]))|(?<=;))""",
    re.X,
)


def read_entities(text: str) -> Rewrite | None:
    return rewrite_matches(text, _ENTITY, _entity_character) if "&" in text else None


def _entity_character(found: re.Match[str]) -> str:
    name = found["name"]
    # HTML5's two-letter names are also clinical shorthand, as in `qam&pm;`.
    if name and (f"{name};" not in html5 or (len(name) == 2 and name.lower() not in name2codepoint)):
        return f"&{name};"
    entity = name or found["number"] or found["bare"]
    return unescape(f"&{entity};").replace("\xa0", " ") if entity else "&"
