"""What an audit found, as tables and as a paragraph for a methods section. Neither holds note text."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from clinrex.curation.audit.session import Audit
from clinrex.display.phrases import listed
from clinrex.evaluation import Estimate, printing
from clinrex.evaluation.measures import Detection
from clinrex.version import __version__


class StratumRow(NamedTuple):
    name: str
    size: int
    drawn: int
    reviewed: int
    skipped: int


class Findings(NamedTuple):
    """One variable's result. `unit` is what was drawn. `at_worst` has figures only if items were skipped."""

    name: str
    tag: str
    unit: str
    strata: list[StratumRow]
    figures: dict[str, Detection]
    exact: dict[str, Detection]
    at_worst: dict[str, Detection]
    by_value: bool
    near_keywords: bool
    finished: bool

    @classmethod
    def of(cls, audit: Audit) -> "Findings":
        drawn, strata = Counter(each.stratum for each in audit.sample.values()), []
        for name, answers in audit.reviewed().items():
            skipped = sum(wanted is None for _, wanted in answers)
            strata.append(StratumRow(name, audit.sizes[name], drawn[name], len(answers) - skipped, skipped))
        by_value, figures = audit.task.kind == "extractor", audit.figures()
        return cls(
            audit.model.name,
            audit.model.tag,
            "windows" if by_value and audit.task.keywords else "notes",
            strata,
            figures,
            exact=audit.figures(exact=True) if by_value else {},
            at_worst=audit.figures(at_worst=True) if figures and any(each.skipped for each in strata) else {},
            by_value=by_value,
            near_keywords=bool(audit.task.keywords),
            finished=audit.offer is None,
        )

    def rows(self) -> dict[str, Detection]:
        if not self.by_value:
            return self.figures
        by_value = {f"{label}, by value": each for label, each in self.figures.items()}
        return by_value | {f"{label}, exact span": each for label, each in self.exact.items()}

    def remarks(self) -> list[str]:
        if not self.figures:
            empty = ", ".join(self._stratum(each) for each in self.strata if not each.reviewed)
            return [f"There are no estimates, as no answer was given for: {empty}. A skip is not an answer."]
        remarks = [
            "Figures are estimates for the whole run, with 95% intervals; counts are of the sample.",
            "By value, 55 and 55% agree, and a value repeated in a window, in any unit, counts once."
            * self.by_value,
            "Recall counts only what stands near a keyword." * self.near_keywords,
            self._skips(),
            "The review is unfinished. Run the same command to go on." * (not self.finished),
        ]
        return list(filter(None, remarks))

    def methods(self) -> str:
        drawn = listed(
            [f"{each.reviewed:,} of {each.size:,} {self._stratum(each)}" for each in self.strata], "and"
        )
        said = f"For {self.name} (model {self.tag}), we reviewed {drawn}."
        if not self.figures:
            return f"{said} No estimate could be made."
        results = [
            f"{f'For {label}, precision' if len(self.figures) > 1 else 'Precision'} was "
            f"{_percent(found.precision)} and recall {_percent(found.recall)}."
            for label, found in self.figures.items()
        ]
        return " ".join(filter(None, [said, *results, self._skips()]))

    def __str__(self) -> str:
        heading = f"Audit of {self.tag}: a stratified random sample, reviewed blind."
        strata = printing.table([(self.unit, "in the run", "drawn", "reviewed", "skipped"), *self.strata])
        figures = printing.detections(self.rows().items()) if self.figures else ""
        return "\n\n".join(filter(None, [heading, strata, figures, "\n".join(self.remarks())]))

    def _stratum(self, row: StratumRow) -> str:
        return f"{self.unit} {row.name}" if self.by_value else f"notes classed as {row.name}"

    def _skips(self) -> str:
        if not self.at_worst:
            return ""
        skipped = sum(each.skipped for each in self.strata)
        worst = [
            f"{_share(found.precision.value)} and {_share(found.recall.value)}"
            + f" for {label}" * (len(self.at_worst) > 1)
            for label, found in self.at_worst.items()
        ]
        return (
            f"{skipped:,} skipped {'item was' if skipped == 1 else 'items were'} left out; "
            f"were each a mistake, precision and recall would be {'; '.join(worst)}."
        )


def methods(findings: Sequence[Findings]) -> str:
    """Empty until the review is finished and has some figure."""
    if not all(each.finished for each in findings) or not any(each.figures for each in findings):
        return ""
    by_value = any(each.by_value for each in findings)
    names = listed([each.name for each in findings], "and")
    sentences = [
        f"We extracted {names} from the notes with clinrex {__version__}.",
        "A reviewer who was not shown the program's results labelled a random sample, stratified by those "
        "results.",
        "A window is the text around a keyword." * any(each.unit == "windows" for each in findings),
        "An extracted value counted as right if it meant the same as the reviewer's." * by_value,
        "Precision (positive predictive value) and recall (sensitivity) were weighted by the size of each "
        "stratum, and are given with 95% posterior intervals that take items to be independent.",
        "Recall covers only text near a keyword." * any(each.near_keywords for each in findings),
        *(each.methods() for each in findings),
    ]
    return " ".join(filter(None, sentences))


def as_text(audits: Sequence[Audit]) -> str:
    findings = list(map(Findings.of, audits))
    paragraph = methods(findings)
    return "\n\n".join([*map(str, findings), *["For a methods section:", paragraph] * bool(paragraph)])


def _share(share: float | None) -> str:
    """Never rounded up to 100%."""
    return "not estimable" if share is None else f"{share if share == 1 else min(share, 0.999):.1%}"


def _percent(estimate: Estimate) -> str:
    interval = f" ({_share(estimate.low)} to {_share(estimate.high)})" * (estimate.value is not None)
    return _share(estimate.value) + interval
