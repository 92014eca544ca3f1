"""Accuracy, size, training time and throughput on a folder of tasks, beside a CRF and a strong SVM.

    python -m benchmarks.accuracy DATA
    python -m benchmarks.accuracy DATA --methods all
    python -m benchmarks.accuracy DATA --methods crf scorecard --tasks chia_bmi chia_gfr

DATA/extract and DATA/classify have a folder for each task, with task.json (keywords), train.jsonl and
test.jsonl. Scores are on test.jsonl: exact-span F1 for extraction, macro-F1 for classification. Times are CPU
seconds in this one process. Throughput is on the task's own texts, after a warm-up on others.
"""

import argparse
import json
import logging
import pickle
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, takewhile
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

from sklearn.metrics import f1_score

import clinrex
from benchmarks.methods import METHODS, USUAL, Method
from benchmarks.peers import Crf
from clinrex.evaluation import ValueOutcome, calibration_error
from clinrex.evaluation.judging import Yardstick
from clinrex.text.records import Example
from clinrex.text.values import sizes_of

TIMED_CHARACTERS = 300_000


class Result(NamedTuple):
    """One training run. `sure` pairs each answer's confidence with whether it was right."""

    score: float
    by_value: float | None
    sure: list[tuple[float, bool]]
    rules: int | None
    kilobytes: float
    seconds: float
    megabytes_read: float
    seconds_reading: float


def measure(method: Method, keywords: list[str], train: list[Example], test: list[Example]) -> Result:
    trained, seconds = _timed(lambda: method.fit(train, keywords))
    model = getattr(trained, "model_", None)
    if method.kind == "extract":
        read, scores = trained.extract_many, _extraction_scores(trained, test)
    else:
        read, scores = trained.predict, _classification_scores(trained, test)
    sizes = accumulate(len(each.text) for each in train)
    texts = [each.text for each, _ in zip(train, takewhile(TIMED_CHARACTERS.__gt__, sizes), strict=False)]
    _, reading = _timed(lambda: read(texts))
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    return Result(*scores, model and len(model.rules), _size(trained) / 1e3, seconds, megabytes, reading)


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def _extraction_scores(trained: Any, test: list[Example]) -> tuple[float, float, list]:
    sizes = sizes_of(each.text[span.start : span.end] for each in test for span in each.spans)
    labels = {span.label: Yardstick(sizes) for each in test for span in each.spans}
    found = trained.extract_many([each.text for each in test])
    outcomes = [ValueOutcome.of(each, values, labels) for each, values in zip(test, found, strict=True)]
    sure = [
        (value.confidence, right)
        for each in outcomes
        for value, right in zip(each.values, each.right, strict=True)
        if not isinstance(trained, Crf)
    ]
    return _f1(each.counts for each in outcomes), _f1(each.by_value for each in outcomes), sure


def _f1(counts: Iterable[tuple[int, int, int]]) -> float:
    right, wrong, missed = map(sum, zip(*counts, strict=True))
    return 2 * right / (2 * right + wrong + missed)


def _classification_scores(trained: Any, test: list[Example]) -> tuple[float, None, list]:
    texts, wanted = [each.text for each in test], [each.label for each in test]
    given, sure = trained.predict(texts), []
    if hasattr(trained, "predict_proba"):
        sure = list(zip(trained.predict_proba(texts).max(axis=1), given == wanted, strict=True))
    return f1_score(wanted, given, average="macro"), None, sure


def _size(trained: Any) -> int:
    if not hasattr(trained, "save"):
        return len(trained.stored if isinstance(trained, Crf) else pickle.dumps(trained))
    with tempfile.TemporaryDirectory() as folder:
        trained.save(Path(folder, "model.json"))
        return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def run(folder: Path, methods: Sequence[Method]) -> dict[str, list[Result]]:
    """Each method's runs on one task: one, or one for each sample that it draws."""
    keywords = json.loads((folder / "task.json").read_text(encoding="utf-8")).get("keywords") or []
    train, test = (clinrex.read_examples(folder / f"{split}.jsonl") for split in ("train", "test"))
    results = {}
    for method in methods:
        runs = [measure(method, keywords, *split) for split in method.splits(train, test)]
        if runs:
            results[method.name] = runs
            print(f"{folder.name} {method.name} {_score(runs):.3f}", file=sys.stderr, flush=True)
    return results


def _score(runs: Sequence[Result]) -> float:
    return mean(each.score for each in runs)


def print_tables(results: dict[str, dict[str, list[Result]]], measured: str) -> None:
    by_method: dict[str, list[list[Result]]] = defaultdict(list)
    for its in results.values():
        for name, runs in its.items():
            by_method[name].append(runs)
    _print_table(
        [measured, *by_method],
        [
            [task, *(f"{_score(its[name]):.3f}" if name in its else "" for name in by_method)]
            for task, its in results.items()
        ],
    )
    header = (
        "Method",
        "Tasks",
        f"Mean {measured}",
        "By value",
        "Calibration error",
        "Median rules",
        "Median kB",
    )
    _print_table([*header, "Training s", "MB/s"], [_summary(*each) for each in by_method.items()])


def _summary(name: str, tasks: list[list[Result]]) -> list[str]:
    runs = [each for its in tasks for each in its]
    sure = [pair for each in runs for pair in each.sure]
    return [
        name,
        str(len(tasks)),
        f"{mean(map(_score, tasks)):.3f}",
        "" if runs[0].by_value is None else f"{mean(each.by_value for each in runs):.3f}",
        f"{calibration_error(*zip(*sure, strict=True)):.3f}" if sure else "",
        "" if runs[0].rules is None else f"{median(each.rules for each in runs):.0f}",
        f"{median(each.kilobytes for each in runs):,.0f}",
        f"{sum(mean(each.seconds for each in its) for its in tasks):.1f}",
        f"{sum(each.megabytes_read for each in runs) / sum(each.seconds_reading for each in runs):.2f}",
    ]


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print()


def main(argv: Sequence[str] | None = None) -> None:
    names = list(dict.fromkeys(method.name for method in METHODS))
    listed = "\n".join(f"  {each.kind:9} {each.name:13} {each.about}" for each in METHODS)
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"methods:\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--tasks", nargs="+", metavar="TASK", help="task names, or extract or classify")
    parser.add_argument("--methods", nargs="+", metavar="METHOD", choices=[*names, "all"], default=USUAL)
    args = parser.parse_args(argv)
    folders = sorted(path.parent for path in args.data.glob("*/*/task.json"))
    known = {name for folder in folders for name in (folder.name, folder.parent.name)}
    if not folders or not known.issuperset(args.tasks or ()):
        parser.error(f"the tasks in {args.data} are: {', '.join(sorted(known)) or 'none'}")
    logging.getLogger("clinrex").setLevel(logging.ERROR)
    for kind, measured in (("extract", "F1"), ("classify", "macro-F1")):
        methods = [each for each in METHODS if each.kind == kind and {each.name, "all"} & set(args.methods)]
        results = {
            folder.name: run(folder, methods)
            for folder in folders
            if methods and folder.parent.name == kind and {folder.name, kind} & set(args.tasks or [kind])
        }
        if results:
            print_tables(results, measured)


if __name__ == "__main__":
    main()
