"""A study's settings: those that its variables share and each one's own, from a file and from options."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from clinrex.data.contents import BOM, read_text
from clinrex.data.tables.cells import column_key
from clinrex.errors import InputError, within
from clinrex.summary.bands import Bands
from clinrex.summary.dates import IndexDates
from clinrex.summary.selection import FILTERS, Selection

OPTIONS: dict[str, Any] = {
    "pick": str,
    "nearest": Any,
    "days_before": int,
    "days_after": int,
    "bands": str | dict[str, str],
    "midpoints": bool,
    "label": str,
    "unit": str,
    "assume_unit": str,
    "min_confidence": float,
    **dict.fromkeys(FILTERS, str | list[str]),
}
"""What may differ by variable, with its type in a file."""
READING = ("text_column", "id_column", "group_column", "date_column", "date_format")
"""What a file may say of the input."""

_UNITS = re.compile(r"(?i)(?: in |,? assuming )[^\\]*(?<!\.json)(?<!\.toml)\Z")


class Recipe(NamedTuple):
    """How a variable's columns are made. `bands` has a chain for each label, or one under None."""

    selection: Selection
    bands: dict[str | None, Bands]
    midpoints: bool


@dataclass
class Variable:
    """`model` says where its model is, and `tag` is that model's, once it has been loaded."""

    name: str
    model: str
    options: dict[str, Any] = field(default_factory=dict)
    tag: str | None = None

    @property
    def model_name(self) -> str:
        if self.tag:
            return self.tag.rpartition("@")[0]
        source = Path(_UNITS.sub("", self.model))
        return source.stem if source.suffix.lower() in (".json", ".toml") else source.name

    @property
    def has_units(self) -> bool:
        return _UNITS.search(self.model) is not None

    @property
    def is_renamed(self) -> bool:
        return not same_name(self.name, self.model_name)


def same_name(one: str, other: str) -> bool:
    return column_key(one) == column_key(other)


class Settings:
    """Options go before the file, and a variable's own settings before the shared ones.

    An option that is a dict has a value for each variable that it names, as `by_variable` has several.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        by_variable: Mapping[str, Mapping[str, Any]] | None = None,
        **options: Any,
    ) -> None:
        self.shared: dict[str, Any] = {}
        self.variables: list[Variable] = []
        self.file = None if source is None or isinstance(source, Mapping) else Path(source)
        if source is not None:
            stored = source if isinstance(source, Mapping) else _toml(Path(source))
            with within(str(self.file or "settings")):
                self._take(dict(stored))
        self.by_variable = {name: dict(its) for name, its in (by_variable or {}).items()}
        for option, given in options.items():
            _check_known(option, [*OPTIONS, *READING])
            if isinstance(given, Mapping) and option not in ("nearest", "bands"):
                for name, its in given.items():
                    self.by_variable.setdefault(name, {})[option] = its
            elif (
                option == "bands" and isinstance(given, Mapping) and isinstance(self.shared.get(option), dict)
            ):
                self.shared[option] |= given
            elif given is not None:
                self.shared[option] = given
        self.reading = {name: self.shared.pop(name) for name in READING if name in self.shared}
        self._index_dates: dict[object, IndexDates] = {}
        self.recipe(None)
        for name in self.by_variable:
            self.recipe(Variable(name, name))
        for variable in self.variables:
            self.recipe(variable)

    @property
    def index_dates(self) -> list[IndexDates]:
        return list(self._index_dates.values())

    @property
    def inputs(self) -> list[str | Path]:
        """The files that it reads, which no output may replace."""
        return [path for path in (self.file, *(each.file for each in self.index_dates)) if path]

    @property
    def filtered_columns(self) -> list[str]:
        every = [self.shared, *self.by_variable.values(), *(each.options for each in self.variables)]
        return list({name.removeprefix("not_") for its in every for name in FILTERS if its.get(name)})

    def options_of(self, variable: Variable | None) -> dict[str, Any]:
        if variable is None:
            return dict(self.shared)
        options = self.shared | variable.options
        for name, its in self.by_variable.items():
            options |= its if same_name(name, variable.name) else {}
        return options

    def recipe(self, variable: Variable | None) -> Recipe:
        if variable is None:
            return self._recipe(self.options_of(None), True)
        with within(variable.name):
            return self._recipe(self.options_of(variable), False)

    def _recipe(self, options: dict[str, Any], is_shared: bool) -> Recipe:
        chains, midpoints = options.pop("bands", {}), bool(options.pop("midpoints", False))
        chains = chains if isinstance(chains, Mapping) else {None: chains}
        if str(chains.get(None)).lower() == "goldman":
            # The classes are defined in METs, which notes often leave unsaid.
            options.setdefault("assume_unit", "METs")
        if (nearest := options.get("nearest")) is not None:
            key = nearest if isinstance(nearest, str) else id(nearest)
            if key not in self._index_dates:
                self._index_dates[key] = IndexDates(nearest, self.reading.get("date_format"))
            options["nearest"] = self._index_dates[key]
            options.setdefault("pick", "nearest")
        elif is_shared and (self.variables or self.by_variable):
            # Each variable may have its own date to be near, for the days that all share.
            options = {
                name: its for name, its in options.items() if name not in ("days_before", "days_after")
            }
        selection = Selection(**options)
        is_idle = selection.nearest and selection.pick != "nearest" and not selection.is_limited
        if is_idle and is_shared and not (self.variables or self.by_variable):
            raise InputError("with another --pick, --nearest needs --days-before or --days-after.")
        return Recipe(selection, {name: Bands(chain) for name, chain in chains.items()}, midpoints)

    def _take(self, stored: dict[str, Any]) -> None:
        listed = stored.pop("variables", {})
        if isinstance(listed, list) and all(isinstance(each, str) for each in listed):
            tables = [(Variable("", model).model_name, {"model": model}) for model in listed]
        elif isinstance(listed, Mapping) and all(isinstance(each, Mapping) for each in listed.values()):
            tables = list(listed.items())
        else:
            raise InputError("give each variable a table of its own, such as [variables.weight].")
        self.shared = self._checked(stored, OPTIONS | dict.fromkeys(READING, str))
        for name, table in tables:
            with within(f"[variables.{name}]"):
                options = self._checked(table, OPTIONS | {"model": str})
            self.variables.append(Variable(name, options.pop("model", name), options))

    def _checked(self, table: Mapping[str, Any], types: Mapping[str, Any]) -> dict[str, Any]:
        options = {}
        for written, given in table.items():
            name = written.replace("-", "_")
            _check_known(name, [*types, "variables"] if "model" not in types else list(types))
            try:
                options[name] = msgspec.convert(given, types[name])
            except msgspec.ValidationError as error:
                raise InputError(f"`{written}` is of the wrong type ({error}). Mend it.") from None
            if isinstance(given, date):
                options[name] = given.isoformat()
            elif name in ("model", "nearest") and isinstance(given, str) and self.file:
                # A study's folder can be moved, and the command run from anywhere.
                is_beside = (self.file.parent / _UNITS.sub("", given)).is_file()
                if is_beside and self.file.parent != Path() and not Path(given).is_absolute():
                    options[name] = f"{self.file.parent}{os.sep}{given}"  # Path would change a unit's slash.
        return options


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, "utf-8").removeprefix(BOM))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: it is not valid TOML: {error}. Mend that line.") from None


def _check_known(name: str, known: list[str]) -> None:
    if name not in known:
        near = "".join(f"Did you mean {each}? " for each in get_close_matches(name, known, 1))
        raise InputError(f"there is no setting `{name}`. {near}The settings are: {', '.join(known)}.")
