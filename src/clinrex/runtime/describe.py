"""From chosen spans to values: the number, unit, section and context of each. Standard library only."""

from collections.abc import Sequence

from clinrex.reader.context import Context
from clinrex.reader.facts import Facts
from clinrex.reader.mentions import reader_of
from clinrex.reader.vocabulary import Words
from clinrex.runtime.choose import Chosen
from clinrex.runtime.measure import Measure, measured
from clinrex.runtime.ratios import link_halves, ratio_cells
from clinrex.text.document import Document
from clinrex.text.records import Value


def describe(document: Document, chosen: Sequence[Chosen], words: Words) -> list[Value]:
    """The values of a note. Their offsets are into the note as it was given."""
    facts = [Facts(reader_of(document, words), each.candidate.start, each.candidate.end) for each in chosen]
    measures = measured(document, chosen, [each.mention for each in facts])
    values = [_value(document, *each) for each in zip(chosen, facts, measures, strict=True)]
    if len(values) > 1:
        link_halves(document, [values], words)
    return values


def _value(document: Document, chosen: Chosen, facts: Facts, measure: Measure) -> Value:
    settings, (_, start, end, rules), confidence = chosen
    first, last = document.to_given(start, end)
    value = Value(
        settings.label,
        first,
        last,
        document.written(start, end),
        *measure.quantity,
        confidence,
        tuple(rule for rule in rules if rule >= 0),
        *measure.standard[:4],
        section=facts.context.section,
        context=context_cell(facts.context),
        caveat=measure.standard.caveat,
    )
    return value._replace(**ratio_cells(facts.mention, start, end)) if value.caveat else value


def context_cell(context: Context) -> str | None:
    """The `context` column. A box that is not ticked says no, and a general statement is about others."""
    flags = context._replace(
        negated=context.negated or context.unticked, other_person=context.other_person or context.general
    )
    return (
        " ".join(flag for flag in ("negated", "hypothetical", "past", "other_person") if getattr(flags, flag))
        or None
    )
