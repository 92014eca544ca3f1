"""Which columns the study table has: each topic of the results, once for each variable that asks for it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clinrex.data.tables.cells import column_key
from clinrex.errors import InputError
from clinrex.summary.bands import Bands
from clinrex.summary.observations import Codes, Topic
from clinrex.summary.selection import Selection
from clinrex.summary.settings import Recipe, Settings, Variable, same_name
from clinrex.variables.catalogue import variable_file
from clinrex.variables.declaration import read_declaration

ENDINGS = (
    *("", "_low", "_high", "_numerator", "_denominator", "_unit", "_band"),
    *("_text", "_date", "_days", "_note", "_count", "_caveat"),
)
"""Of the columns that one label may have, in their order."""


@dataclass
class PlannedColumn:
    """A label's columns. `topic` is its number."""

    name: str
    topic: int
    variable: Variable
    selection: Selection
    midpoints: bool
    bands: Bands | None = None


class TablePlan:
    """If `listed`, only the settings' variables get columns. Otherwise every model in the results does."""

    def __init__(self, settings: Settings, codes: Codes, listed: bool) -> None:
        self.settings, self._codes, self._listed = settings, codes, listed
        self._asking: dict[str | None, list[tuple[Variable, Recipe]]] = {}

    def selections(self, topic: Topic) -> list[Selection]:
        return [selection for _, _, selection in self._uses(topic)]

    def columns(self) -> list[PlannedColumn]:
        """In the order of the variables, or else of the models."""
        found = []
        for model in self._codes.models.keys:
            topics = self._topics_of(model)
            for topic in topics:
                for variable, recipe, selection in self._uses(topic):
                    name = topic.name
                    if variable.is_renamed:
                        is_sole = len(topics) == 1 or selection.label
                        name = variable.name if is_sole else f"{variable.name}_{name}"
                    number = self._codes.topics.number(topic)
                    found.append((PlannedColumn(name, number, variable, selection, recipe.midpoints), recipe))
        order = {id(variable): at for at, variable in enumerate(self.settings.variables)}
        found.sort(key=lambda pair: order.get(id(pair[0].variable), 0))
        columns = [column for column, _ in found]
        self._check_names(columns)
        self._give_bands(found)
        self._name_apart(columns)
        return columns

    def _uses(self, topic: Topic) -> Iterator[tuple[Variable, Recipe, Selection]]:
        if topic.model not in self._asking:
            self._asking[topic.model] = [
                (each, self.settings.recipe(each)) for each in self._variables(topic)
            ]
        for variable, recipe in self._asking[topic.model]:
            if recipe.selection.label in (None, topic.name):
                yield variable, recipe, recipe.selection if topic.label else recipe.selection.for_classes()

    def _variables(self, topic: Topic) -> list[Variable]:
        if not self._listed:
            return [Variable(topic.model_name, topic.model_name, tag=topic.model)]
        variables = self.settings.variables
        return [each for each in variables if each.tag == topic.model] or [
            each for each in variables if not each.tag and same_name(each.model_name, topic.model_name)
        ]

    def _topics_of(self, model: str | None) -> list[Topic]:
        """Results hold only the labels that were found. Those of a ready-made variable are known anyway."""
        if model in self._codes.classifiers:
            return [Topic(model, None)]
        name = Topic(model, None).model_name
        labels = [str(topic.label) for topic in self._codes.topics.keys[1:] if topic.model == model]
        if path := variable_file(name):
            declared = list(read_declaration(path).labels) or [path.stem]
            labels = declared if set(labels) <= set(declared) else labels
        return [Topic(model, label) for label in labels or [name] * (model is not None)]

    def _check_names(self, columns: Sequence[PlannedColumn]) -> None:
        known = list(dict.fromkeys(column.variable.name for column in columns))
        label = self.settings.shared.get("label")
        labels = ", ".join(dict.fromkeys(topic.name for topic in self._codes.topics.keys[1:])) or "none"
        if label and not columns:
            raise InputError(f"no row has the label {label}. The labels are: {labels}. Check --label.")
        for variable in [] if label else self.settings.variables:
            if variable.name not in known:
                raise InputError(
                    f"{variable.name}: there is no such model or label. The labels are: {labels}."
                )
        for name in self.settings.by_variable:
            if not any(same_name(name, each) for each in known):
                raise InputError(f"{name}: there is no such variable. They are: {', '.join(known)}.")

    def _give_bands(self, found: Sequence[tuple[PlannedColumn, Recipe]]) -> None:
        """A chain is for one label, which it need not name if its variables have only one with numbers."""
        codes, used = self._codes, set()
        unnamed: dict[tuple[str, str | None], list[PlannedColumn]] = {}
        for column, recipe in found:
            topic = codes.topics.keys[column.topic]
            if topic.label is None or column.topic in codes.with_words - codes.with_numbers:
                continue
            names = (column.name, topic.name, column.variable.name)
            named = [key for name in names for key in recipe.bands if key and same_name(key, name)]
            if not named and None not in recipe.bands:
                continue
            key = named[0] if named else None
            column.bands = recipe.bands[key]
            used.add(key)
            names_its_label = key and (same_name(key, column.name) or same_name(key, topic.name))
            if not names_its_label:
                giver = column.variable.name if key or "bands" in column.variable.options else None
                unnamed.setdefault((column.bands.chain, giver), []).append(column)
        for sharing in unnamed.values():
            if len(labels := list(dict.fromkeys(codes.topics.keys[each.topic].name for each in sharing))) > 1:
                raise InputError(
                    f"--bands suits one label, but there are {', '.join(labels)}. Say which, as in "
                    f'--bands "{labels[0]}=low < 1 <= high", or bands.{labels[0]} in the settings.'
                )
        if unused := {key for _, recipe in found for key in recipe.bands} - used:
            raise InputError(f"--bands {next(iter(unused)) or ''}: there is no such label with numbers.")

    def _name_apart(self, columns: Sequence[PlannedColumn]) -> None:
        """Labels whose columns would clash get their model's name, their unit or their model's hash."""
        codes, plain = self._codes, [column.name for column in columns]

        def other_names(name: str, column: PlannedColumn, at: int) -> list[str]:
            topic, unit = codes.topics.keys[column.topic], codes.standard_units.get(column.topic)
            by_model = name if same_name(name, topic.model_name) else f"{topic.model_name}_{name}"
            by_unit = f"{name}_{codes.spellings[unit]}" if unit else name
            return [
                by_model,
                by_unit,
                f"{by_model}_{str(topic.model).rpartition('@')[2]}",
                f"{name}_{at + 1}",
            ]

        for attempt in range(4):
            uses = Counter(
                ["group", "id", *(column_key(each.name + end) for each in columns for end in ENDINGS)]
            )
            for at, (name, column) in enumerate(zip(plain, columns, strict=True)):
                if uses[column_key(column.name)] > 1:
                    column.name = other_names(name, column, at)[attempt]
