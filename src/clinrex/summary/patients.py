"""Refuses patients' ids that a spreadsheet or a numeric column has changed."""

import re

from clinrex.data.tables.cells import unpadded
from clinrex.errors import InputError

_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?[Ee]\+[0-9]+")


class PatientIds:
    """The ids met so far, in the results and in any table of dates, each with where it first stood."""

    def __init__(self) -> None:
        self._met: dict[str, tuple[str, str]] = {}

    def check(self, id: str, place: str) -> None:
        if _ROUNDED.fullmatch(id):
            raise InputError(
                f"{place}: its patient's id has been rounded, as Excel makes 1.23457E+11 of a long one, "
                "so it may stand for several patients. Export it again with the ids as text."
            )
        other, its_place = self._met.setdefault(unpadded(id), (id, place))
        if other != id:
            lost = "a decimal point" if ("." in id) != ("." in other) else "leading zeros"
            raise InputError(
                f"{place}: its patient's id differs only by {lost} from that of {its_place}. "
                "An id loses its leading zeros when it is read as a number, as Excel does. "
                "Export both with the ids as text."
            )
