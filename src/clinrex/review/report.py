"""The report: one HTML file that needs nothing else, on labelled notes or on unlabelled ones."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from clinrex.curation.misses import UnlabelledRun
from clinrex.curation.wordings import Wording, Wordings
from clinrex.display import card, card_html, legend, trials
from clinrex.display.html import STYLE
from clinrex.display.links import link_html
from clinrex.display.voices import card_voice, exceptions
from clinrex.evaluation import ClassOutcome, classes, evaluate, printing
from clinrex.evaluation.links import LINKS_MEAN
from clinrex.evaluation.scoring import Outcome
from clinrex.learning.privacy import DEFAULT_MIN_SUPPORT
from clinrex.models.store import TrainedModel
from clinrex.review import charts, listed
from clinrex.rules.pattern import Family, Gap, Pattern, Word, children_of
from clinrex.rules.readable import readable_conditions
from clinrex.rules.rule import Rule
from clinrex.text.records import Example, Note
from clinrex.version import __version__

MOST_WORDINGS = 50


def scored_report(model: TrainedModel, examples: Sequence[Example], source: str, with_text: bool) -> str:
    """Scores, charts, errors and rules. Without text, it has only counts from the data."""
    scores = evaluate(model, examples)
    outcomes: Sequence[Any] = scores.outcomes
    names = classes.printable_names(outcomes, model.labels) if scores.kind == "classifier" else {}
    cells = [listed.cells_of(each, names) for each in outcomes]
    labels = {rule.id: rule.label for rule in model.rules}
    firings = [firing for each in outcomes for firing in _firings(each, labels)]
    spans_scored = sum(len(each.example.spans) for each in outcomes)
    return _page(
        "scored.html",
        model,
        source,
        with_text,
        scores=scores,
        rows_left_out=len(examples) - scores.notes,
        spans_left_out=sum(len(set(each.spans)) for each in examples) - spans_scored,
        explained={"detection": printing.DETECTION, "averages": classes.AVERAGES, "links": LINKS_MEAN},
        charts=[*charts.score_charts(model, scores), charts.rule_precisions(model)],
        fired=Counter(rule for rule, _ in firings),
        borne_out=Counter(rule for rule, held in firings if held),
        errors=sum(map(listed.is_error, cells)),
        notes_in=Counter(cell for its in cells for cell in its),
        listed=listed.listed_notes(model, outcomes, cells) if with_text else [],
    )


def unlabelled_report(model: TrainedModel, notes: Iterable[Note], source: str, with_text: bool) -> str:
    """What the model found in unlabelled notes, and the wordings that it may have missed."""

    def commonest(wordings: Wordings) -> list[tuple[Wording, listed.Passage | None]]:
        found = wordings.commonest(MOST_WORDINGS) if with_text else []
        return [(each, each.example and listed.passage(model, *each.example)) for each in found]

    run = UnlabelledRun.of(model, notes)
    caption = "How sure the model was. With no labels, nothing here says that it was right."
    sure = charts.histogram("Probabilities", caption, "probability", "answers", {"": run.confidences.items()})
    return _page(
        "unlabelled.html",
        model,
        source,
        with_text,
        run=run,
        charts=[sure, charts.rule_precisions(model)],
        fired=run.fired,
        borne_out=None,
        beside_a_number=commonest(run.beside_a_number),
        others=commonest(run.others),
    )


def _page(template: str, model: TrainedModel, source: str, with_text: bool, **contents: Any) -> str:
    if not with_text:  # Files are often named for a patient or a doctor.
        model, source = replace(model, name="model"), ""

    def static(name: str) -> str:
        return (files("clinrex.review") / "static" / name).read_text(encoding="utf-8")

    def allowed(inline: str) -> str:
        return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"

    style, script = static("base.css") + STYLE + static("report.css"), static("report.js")
    environment = Environment(
        loader=PackageLoader("clinrex.review"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    overview = model.overview()
    shows_words = with_text or model.privacy.min_support >= DEFAULT_MIN_SUPPORT
    # The words of a rule that a user typed passed no privacy floor.
    shown = tuple(rule for rule in model.rules if with_text or (shows_words and rule.origin != "added"))
    voice = card_voice(replace(model, rules=shown), overview.language)
    return environment.get_template(template).render(
        model=model,
        source=source,
        with_text=with_text,
        cue_words={rule.id: _cue_words(rule) for rule in shown},
        voice=voice,
        exceptions=exceptions(voice),
        overview=overview,
        lead=overview.lead if shows_words else (),
        link_cards=[link_html(each, shows_words) for each in overview.links],
        examples=trials.examples(overview),
        card=card,
        card_html=card_html,
        legend=legend,
        pattern=readable_conditions,
        version=__version__,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {allowed(style)}; script-src {allowed(script)}; img-src data:",
        **contents,
    )


def _cue_words(rule: Rule) -> str:
    """Every word that can make a rule fire, with those of the terms that it uses."""

    def words(pattern: Pattern) -> Iterator[str]:
        if isinstance(pattern, Word | Family):
            yield pattern.text
        elif not isinstance(pattern, Gap):  # A gap names only what may not stand in it.
            for child in children_of(pattern):
                yield from words(child)

    return " ".join(dict.fromkeys(word for each in rule.conditions for word in words(each.pattern)))


def _firings(outcome: Outcome, labels: dict[int, str]) -> list[tuple[int, bool]]:
    """The rules that fired on each answer, and whether the reviewer gave it that rule's label."""
    if isinstance(outcome, ClassOutcome):
        fired = {cue.rule for cue in outcome.decision.rules}
        return [(rule, labels[rule] == outcome.example.label) for rule in fired]
    right = set(outcome.values_that_are("right"))
    return [(rule, value in right) for value in outcome.values for rule in value.rules]
