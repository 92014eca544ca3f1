"""`study`: from notes to a table with one row for each patient, in one pass."""

from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any

from clinrex.batch.apply import workers_for
from clinrex.batch.journal import journal_beside
from clinrex.batch.rows import Reading, ResultLayout, Row, as_models
from clinrex.batch.run import Counts, Run
from clinrex.batch.sources import notes_anywhere
from clinrex.errors import InputError, within
from clinrex.models.extractor import ExtractorModel
from clinrex.models.model import Model
from clinrex.summary.batches import batches_of_run
from clinrex.summary.observations import Codes, Topic
from clinrex.summary.outputs import Outputs
from clinrex.summary.plan import TablePlan
from clinrex.summary.settings import OPTIONS, READING, Settings, Variable, same_name
from clinrex.summary.summarise import reader_for
from clinrex.summary.wide import WideTable


def study(notes: Any, models: object = (), **options: Any) -> list[dict[str, Any]]:
    """The rows of `clinrex study`, as dicts: one for each patient.

    `notes` and `models` are as for `apply`. The options are the command's, and files are written only if
    `output` or its companions name them. `settings` is a TOML file or a dict like one. An option may differ
    by variable, as in `pick={"lvef": "lowest"}`.

    >>> notes = [{"patient": "p", "date": "2024-05-01", "text": "Weight 171 lb"}]
    >>> (row,) = study(notes, ["weight"])
    >>> row["group"], row["weight"], row["weight_unit"], row["weight_text"]
    ('p', 77.56, 'kg', '171 lb')
    """
    return list(run_study(notes, models, **options)[0].dicts())


def run_study(
    notes: Any,
    models: object = (),
    *,
    settings: Any = None,
    workers: int | None = 1,
    restart: bool = False,
    **options: Any,
) -> tuple[WideTable, Counts]:
    outputs = Outputs.taken_from(options)
    picking = {name: options.pop(name) for name in (*OPTIONS, *READING, "by_variable") if name in options}
    chosen = Settings(settings, **picking)
    by_tag = _load_variables(chosen, models)
    # The run names its columns `group` and `date`, whatever the notes call them.
    reader = reader_for(
        chosen, group_column=None, date_column=None, by_note=True, with_sentences=outputs.with_sentences
    )
    _register(list(by_tag.values()), reader.codes)
    plan = TablePlan(chosen, reader.codes, True)
    for column in plan.columns():  # Mistaken settings are refused before the work.
        column.selection.check_sections(
            kind for model in by_tag.values() for kind in model.words.section_kinds.values()
        )
    options |= {name: its for name, its in chosen.reading.items() if name != "date_format"}
    options["carry"] = tuple(each.column for each in chosen.index_dates if each.column)
    if options.get("omop"):
        options["date_column"] = options.get("date_column") or "note_date"

    with ExitStack() as stack:
        source = stack.enter_context(notes_anywhere(notes, **options))
        outputs.check_before([*source.files, *chosen.inputs, *(each.model for each in chosen.variables)])
        layout = StudyRows(
            list(by_tag.values()), source.grouped, source.carried, True, outputs.with_sentences
        )
        run, journal = Run(source, layout, workers_for(layout.models, workers), restart), None
        if outputs.files:
            stack.enter_context(run.advising())
            journal = stack.enter_context(journal_beside(outputs.files[0]))
        batches = batches_of_run(list(layout.columns), stack.enter_context(closing(run.rows(journal))))

        def about() -> dict[str, str]:
            return {"notes read": f"{run.counts.notes:,}", "notes that failed": f"{run.counts.failed:,}"}

        return outputs.make(batches, reader, plan, lambda tag: str(by_tag[tag]), about), run.counts


@dataclass(frozen=True)
class StudyRows(ResultLayout):
    """One row is enough to show that a note was read, so the other models' empty ones are left out."""

    def rows(self, reading: Reading) -> list[Row]:
        names, first = list(self.columns), self.models[0].tag
        model, status = names.index("model"), names.index("status")
        return [
            row for row in super().rows(reading) if row[status] in ("found", "failed") or row[model] == first
        ]


def _load_variables(settings: Settings, models: object) -> dict[str, Model[Any]]:
    """Tie each variable to its model. One given beside the settings takes those of its name, if any."""
    by_tag, added = {}, []
    given = models if isinstance(models, list | tuple) else [models]
    for source, model in zip(given, as_models(given) if given else [], strict=True):
        by_tag[model.tag] = model
        own = [
            each for each in settings.variables if same_name(each.name, model.name) and not each.is_renamed
        ]
        if free := [each for each in own if each.model == each.name and not each.tag]:
            free[0].tag = model.tag
        else:
            added.append(
                Variable(model.name, source if isinstance(source, str) else model.name, tag=model.tag)
            )
    variables = []
    for variable in settings.variables:
        if not variable.tag:
            with within(f"{settings.file or 'settings'}: [variables.{variable.name}]"):
                (model,) = as_models(variable.model)
            by_tag.setdefault(model.tag, model)
            variable = replace(variable, tag=model.tag)
        variables.append(variable)
    listed = {each.tag for each in variables if not each.is_renamed}
    settings.variables = variables + [each for each in added if each.tag not in listed]
    if not settings.variables:
        raise InputError("there are no variables. Name each with -m, or in a file of --settings.")
    return by_tag


def _register(models: list[Model[Any]], codes: Codes) -> None:
    """Every label gets its columns, in the model's order, even if no note has it."""
    for model in models:
        codes.models.number(model.tag)
        if not isinstance(model, ExtractorModel):
            codes.classifiers.add(model.tag)
            codes.topics.number(Topic(model.tag, None))
            continue
        scales = {card.label: card.scale for card in model.cards}
        for label in model.labels:
            topic = codes.topics.number(Topic(model.tag, label))
            if label not in scales:
                codes.with_words.add(topic)
            elif unit := scales[label].unit:
                codes.standard_units[topic] = codes.unit(unit)
