"""Says when a number with no name is a further value of the one before it."""

from clinrex.reader.kinds import CHANGE
from clinrex.reader.leads import BOX, Lead
from clinrex.reader.roles import (
    CARRIED_ON,
    FIRST_OF_LIST,
    FIRST_OF_RATIO,
    LATER_IN_LIST,
    SECOND_OF_RATIO,
    Mention,
)
from clinrex.reader.vocabulary import Words
from clinrex.text.comparators import SIMILAR_SIZE
from clinrex.text.quantities import size_of
from clinrex.text.units import is_known_unit, unit_of

_NUMBERS_BACK = 3


def carry_on(run: list[Mention], lead: Lead, values: list[Mention], folded: str, words: Words) -> None:
    """Give a number with no name that of an earlier one like it: `3.1 and 3.8`, `from 30% to 45%`."""
    mention = run[0]
    if len(run) > 1 and mention.named_at and mention.role == FIRST_OF_RATIO:
        run[1].take_name(mention, SECOND_OF_RATIO)
    if values and not values[-1].written.unit and _names_by_number(lead, words):
        number = folded[values[-1].written.first : values[-1].written.last]
        longer = tuple(f"{head} {number}" for head in values[-1].name.heads)  # As in "CA 125 was 300".
        mention.name = mention.name._replace(heads=mention.name.heads + longer)
    for earlier in reversed(values[-_NUMBERS_BACK:]):
        if earlier.role != SECOND_OF_RATIO and _goes_on_from(earlier, mention, lead, words):
            for each in run:
                each.take_name(earlier, each.role or CARRIED_ON)
                each.unit = each.unit or (earlier.unit if not earlier.written.unit else None)
            return
        if earlier.named_at and earlier.role != SECOND_OF_RATIO:
            return


def _names_by_number(lead: Lead, words: Words) -> bool:
    links = words.folded("names.singular", "names.plural")
    return any(word in links or word in (":", "=", "of", "de", "score") for word in lead.between)


def _goes_on_from(earlier: Mention, mention: Mention, lead: Lead, words: Words) -> bool:
    if (earlier.role == FIRST_OF_RATIO) != (mention.role == FIRST_OF_RATIO) or not earlier.name.heads:
        return False
    if earlier.role in (FIRST_OF_LIST, LATER_IN_LIST):
        return False
    if earlier.kind != mention.kind:  # A change may lead to a level: "rose by 0.4 to 1.7".
        return earlier.kind == CHANGE and lead.between in (("to",), (",", "to"), ("a",), ("hasta",))
    steps = (">", "→", BOX, *words.folded("changes.levels"))
    is_a_step = any(word in steps for word in lead.between[-2:])
    one, other = (unit_of(each.unit) if each.unit else None for each in (earlier, mention))
    if other and mention.unit != earlier.unit and not is_known_unit(other.name):
        return False  # Its unit says what it counts, as in "210,000 platelets/mm3".
    if one and other:  # A result is often given again in other units, in brackets.
        are_results = one.dimension.endswith("/volume") and other.dimension.endswith("/volume")
        return one.dimension == other.dimension or (are_results and "(" in lead.between)
    shares_its_unit = is_a_step or (len(lead.between) == 1 and lead.between != (",",))
    if mention.unit and not earlier.unit and not shares_its_unit:
        return False
    smaller, larger = sorted(size_of(each.written) or 0 for each in (earlier, mention))
    return is_a_step or larger <= SIMILAR_SIZE * smaller
