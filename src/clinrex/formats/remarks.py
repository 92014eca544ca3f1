"""What a reader left out or mended, told once for each cause however many records it touched."""

import logging
from collections import defaultdict
from collections.abc import Iterable

UNREVIEWED = "left out as not reviewed"
SKIPPED = "left out as skipped or rejected"


class Remarks:
    def __init__(self) -> None:
        self._places: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, place: str, *causes: str) -> None:
        for cause in causes:
            self._places[cause].append(place)

    def tell(self) -> None:
        for cause, places in self._places.items():
            count = f"{len(places):,} record{'s' * (len(places) > 1)}"
            logging.getLogger("clinrex").warning("%s: %s (%s).", count, cause, some(places))


def some(places: Iterable[str], most: int = 5) -> str:
    """The first few places, naming a file once.

    >>> some([f"a.csv line {line}" for line in (2, 5, 9)], 2)
    'a.csv line 2, 5, and 1 more'
    """
    listed = list(places)
    shown, last = [], None
    for place in listed[:most]:
        unit, _, number = place.rpartition(" ")
        shown.append(number if unit == last and number.isdigit() else place)
        last = unit
    return ", ".join(shown + [f"and {len(listed) - most:,} more"] * (len(listed) > most))
