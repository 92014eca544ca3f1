"""The words of HTML and XML, also where a plain note holds only a few tags.

`html.parser` would take `<b and c>` and `<LLOQ>` for tags, and gives no offsets.
"""

import re
from html import unescape
from typing import NamedTuple

from clinrex.text.markup.rewriting import Rewrite
from clinrex.text.markup.tag_names import (
    BARE_ATTRIBUTES,
    BLOCK_TAGS,
    CELL_TAGS,
    KNOWN_TAGS,
    ROW_TAGS,
    UNMISTAKABLE_TAGS,
    UNNESTED_TAGS,
    UNSEEN_TAGS,
    VOID_TAGS,
)
from clinrex.text.markup.typesetting import FONT_GLYPHS, Typesetter, in_font

_XML_NAME = r"[A-Za-z][\w:.-]*+"
_ATTRIBUTE_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++)"""
_TAG_ATTRIBUTE = re.compile(rf"({_XML_NAME})(?:\s*+=\s*+({_ATTRIBUTE_VALUE}))?")
_TAG = re.compile(
    rf"""<(?: (/?)({_XML_NAME})((?>\s*+{_XML_NAME}(?>\s*+=\s*+{_ATTRIBUTE_VALUE})?+)*+)\s*+(/?)>
    | !--.*?(?:-->|\Z) | !\[CDATA\[ | !(?i:doctype|\[if|\[endif)[^<>]*+> | \?[a-z][^<>]*+(?<=[?/])>
    | (?:p|div|span|font|table|t[dr]|img)\s++[a-z]++=[^<>]*+\Z  # Cut off by the end of the field.
    )""",
    re.X | re.S,
)
_CLOSING_TAG = re.compile(rf"</({_XML_NAME})\s*+>")
_UNSEEN_STYLE = re.compile(
    r"display:none|visibility:hidden|mso-hide:all|text-decoration[^;]{0,40}line-through"
)
_FONT_STYLE = re.compile(r"""(?<![\w-])font-family:["']?(\w+)""")
_GLYPH_SOURCE = re.compile(r"(&#?\w{1,8};)|.[^&]*+", re.S)
_MOST_NESTED_FONTS = 20
_SOURCE_SPACE = " \t\r\n\f"
_SOURCE_WORDS = re.compile(r"[^ \t\r\n\f]++(?> [^ \t\r\n\f]++)*+")
_FIRST_LINE_END = re.compile(r"[ \t]*+\r?\n")
_MOST_COLUMNS_SPANNED = 20
_COLLAPSING_TAGS = BLOCK_TAGS | ROW_TAGS | CELL_TAGS


class _Tag(NamedTuple):
    name: str  # Empty for a comment or a declaration.
    closes: bool = False
    has_content: bool = False
    effect: str = ""  # On its content: "unseen", "raised" or "verbatim".
    font: str = ""
    shows: str = ""
    columns: int = 1


def read_tags(text: str) -> Rewrite | None:
    """The text without its tags, or None if it has none."""
    if "<" not in text or not _TAG.search(text):
        return None
    closed = {name.lower() for name in set(_CLOSING_TAG.findall(text))}
    if "<html" in text or "<HTML" in text:  # A page may be cut off inside these.
        closed |= {"script", "style"}
    parsed: dict[str, _Tag | None] = {}
    reader, done = _TagReader(text), 0
    for found in _TAG.finditer(text):
        source = found[0]
        if source not in parsed:
            parsed[source] = _parse_tag(found, closed)
        if tag := parsed[source]:
            start, end = found.span()
            if done < start:
                reader.read_text(done, start)
            reader.read_tag(tag, start, end)
            done = end
    if not done:
        return None
    reader.read_text(done, len(text))
    return reader.page.rewrite


def _parse_tag(found: re.Match[str], closed: set[str]) -> _Tag | None:
    """What a tag does, or None for text that only looks like one."""
    if not found[2]:
        return _Tag("")
    name, listed = found[2].lower(), _TAG_ATTRIBUTE.findall(found[3])
    if found[1]:
        return None if listed else _Tag(name, closes=True)
    attributes = {key.lower(): value.strip("\"'") for key, value in listed}
    if not any(value.startswith(("'", '"')) for _, value in listed):
        if any(not value and key.lower() not in BARE_ATTRIBUTES for key, value in listed):
            return None
        is_sure = name in UNMISTAKABLE_TAGS or (name in KNOWN_TAGS and listed)
        if not (is_sure or name in closed or found[4]):
            return None
    has_content = not found[4] and name not in VOID_TAGS
    style = "".join(attributes.get("style", "").lower().split())
    effect = _tag_effect(name, attributes, style)
    font = _FONT_STYLE.search(f"{style};font-family:{attributes.get('face', '').lower()}")
    span = attributes.get("colspan", "")[:3]
    return _Tag(
        name,
        has_content=has_content,
        effect=effect if has_content and name in closed else "",
        font=font[1] if font else "",
        shows=_input_text(attributes) if name == "input" and effect != "unseen" else "",
        columns=min(int(span), _MOST_COLUMNS_SPANNED) or 1 if span.isdecimal() else 1,
    )


def _tag_effect(name: str, attributes: dict[str, str], style: str) -> str:
    if (
        name in UNSEEN_TAGS
        or "hidden" in attributes
        or attributes.get("revised") == "delete"
        or (name == "option" and "selected" not in attributes)
        or _UNSEEN_STYLE.search(style)
    ):
        return "unseen"
    if name == "sup" or "vertical-align:super" in style:
        return "raised"
    if name in ("pre", "textarea") or "white-space:pre" in style:
        return "verbatim"
    return ""


def _input_text(attributes: dict[str, str]) -> str:
    kind = attributes.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "[x]" if "checked" in attributes else "[ ]"
    return attributes.get("value", "") if kind in ("text", "number", "date") else ""


class _TagReader:
    """Follows the open elements. White space collapses inside a block, and stays as typed outside any."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.page = Typesetter()
        self.depths: dict[str, int] = {}
        self.effects: dict[str, tuple[str, int]] = {}  # Each with the name and depth of its element.
        self.fonts: dict[tuple[str, int], str] = {}  # By element, from a symbol font inwards.
        self.blocks = 0
        self.in_cell = False
        self.tabs_due = 0
        self.in_cdata = False

    def read_text(self, start: int, end: int) -> None:
        if self.in_cdata and (stop := self.text.find("]]>", start, end)) >= 0:
            self.in_cdata = False
            self.read_text(start, stop)
            start = stop + len("]]>")
        if "unseen" in self.effects or start == end:
            return
        page, source = self.page, self.text[start:end]
        if not self.blocks or "verbatim" in self.effects:
            if page.waiting or not page.rewrite.pieces:
                if not self.blocks and not source.strip(_SOURCE_SPACE):
                    if "\n" in source:
                        page.end_line(start, end)
                    return
                ends_line = page.waiting and page.waiting[-1][0] != " "
                if ends_line and (line_end := _FIRST_LINE_END.match(source)):
                    source = source[line_end.end() :]
            if source:
                self._write(source, end - len(source), end)
            return
        done = start
        for words in _SOURCE_WORDS.finditer(self.text, start, end):
            if done < words.start():
                page.space(done, done + 1)
            done = words.end()
            self._write(words[0], words.start(), done)
        if done < end:
            page.space(done, done + 1)

    def _write(self, words: str, start: int, end: int) -> None:
        raised = "raised" in self.effects
        if not self.fonts or (font := next(reversed(self.fonts.values()))) not in FONT_GLYPHS:
            self.page.write(words, start, end, raised=raised)
            return
        for part in _GLYPH_SOURCE.finditer(self.text, start, end):
            stored = unescape(part[0]) if part[1] else part[0]
            self.page.write(in_font(stored, font), *part.span(), raised=raised)

    def read_tag(self, tag: _Tag, start: int, end: int) -> None:
        name, page = tag.name, self.page
        if tag.closes or name in UNNESTED_TAGS:
            self._close(name)
        was_seen = "unseen" not in self.effects
        if tag.has_content:
            self.depths[name] = depth = self.depths.get(name, 0) + 1
            self.blocks += name in _COLLAPSING_TAGS
            if tag.effect:
                self.effects.setdefault(tag.effect, (name, depth))
            if tag.font and (self.fonts or tag.font in FONT_GLYPHS) and len(self.fonts) < _MOST_NESTED_FONTS:
                self.fonts[name, depth] = tag.font
        if not was_seen:
            return
        if name in BLOCK_TAGS or name == "br":
            if not (name == "br" and tag.closes and page.waiting):
                page.end_line(start, end, in_cell=self.in_cell, even_if_empty=name == "br")
        elif name in CELL_TAGS:
            self.in_cell = not tag.closes
            if not tag.closes:
                for _ in range(self.tabs_due):
                    page.end_cell(start, start)
                self.tabs_due = tag.columns
        elif name in ROW_TAGS:
            self.in_cell, self.tabs_due = False, 0
            page.end_line(start, end)
        elif tag.shows:
            page.write(tag.shows, start, end)
            if self.text[end : end + 1] != " ":
                page.space(end, end)
        elif not name:
            self.in_cdata |= self.text.startswith("<![CDATA[", start)
        elif name not in KNOWN_TAGS and ":" not in name:  # The fields of an XML record must not run together.
            page.space(start, end)

    def _close(self, name: str) -> None:
        if depth := self.depths.get(name):
            self.depths[name] = depth - 1
            self.blocks -= name in _COLLAPSING_TAGS
            if self.fonts:
                self.fonts.pop((name, depth), None)
            if self.effects:
                self.effects = {effect: at for effect, at in self.effects.items() if at != (name, depth)}
