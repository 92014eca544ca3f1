"""What the reader saw of a span, as a sentence."""

from collections.abc import Iterable

from clinrex.reader.context import Context
from clinrex.reader.facts import CONTEXT_FLAGS, Facts, unit_kind
from clinrex.reader.roles import Mention
from clinrex.reader.specimens import ANOTHER_SPECIMEN
from clinrex.runtime.hits import JudgedHit
from clinrex.text.tokens import fold


def what_the_reader_saw(facts: Facts, text: str) -> str:
    """Such as: The reader saw a measurement, named "EF", with a unit of share (%), past ("last year")."""
    mention, context = facts.mention, facts.context
    said = [mention.kind if mention else "no number"]
    if mention:
        said += [mention.role] if mention.role else []
        said.append(_named(mention, text) or "with no name")
        if mention.specimen:
            said.append(f'{ANOTHER_SPECIMEN} ("{_words(text, *mention.specimen)}")')
        if kind := unit_kind(mention.unit):
            said.append(f"with a unit of {kind} ({mention.unit})")
    return f"The reader saw {', '.join([*said, *_said_of(context, text)])}."


def hits_as_read(hits: Iterable[JudgedHit], text: str) -> str:
    """Such as: The reader saw "smoker" as negated ("not"), in section social history."""
    said = []
    for hit in hits:
        named = [name] if hit.mention and (name := _named(hit.mention, text)) else []
        plain = [] if hit.context.cues else ["a present fact"]
        flags = [*plain, *named, *_said_of(hit.context, text)]
        said.append(f'"{_words(text, *hit.span)}" as {", ".join(flags)}')
    return f"The reader saw {'; '.join(dict.fromkeys(said))}." if said else ""


def _named(mention: Mention, text: str) -> str:
    """A number may have a name before it, and another after it."""
    first = [_words(text, *mention.named_at)] if mention.named_at else []
    others = [each for each in mention.name.phrase.split(" ; ") if not (first and fold(first[0]) in each)]
    names = [f'"{name}"' for name in dict.fromkeys([*first, *others]) if name]
    return f"named {' and '.join(names)}" if names else ""


def _said_of(context: Context, text: str) -> list[str]:
    traits = {flag: trait for trait, flag in CONTEXT_FLAGS.items()}
    section = [f"in section {context.section}"] if context.section else []
    return [
        *section,
        *(f'{traits[flag]} ("{_words(text, start, end)}")' for flag, start, end in context.cues),
    ]


def _words(text: str, start: int, end: int) -> str:
    return " ".join(text[start:end].split())
