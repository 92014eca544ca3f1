"""Speed and memory, as ratios to the peers in one run.

    python -m benchmarks.speed DATA

DATA has the tasks of `benchmarks.accuracy`, and notes/notes.jsonl. The notes are repeated to make a gigabyte.
Rates are by CPU time, over that gigabyte or a few seconds, whichever ends first, with the warm-up included.
Whole commands are timed by the clock, so use a quiet machine. Peak memory needs Linux.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import clinrex
from benchmarks.peers import Crf, strong_svm
from clinrex import demo
from clinrex.models.model import read_together

GIGABYTE, SECONDS = 1e9, 8


class Task:
    def __init__(self, folder: Path) -> None:
        self.name, self.path = folder.name, folder / "train.jsonl"
        self.keywords = json.loads((folder / "task.json").read_text(encoding="utf-8"))["keywords"]
        self.examples = clinrex.read_examples(self.path)


def row(work: str, ours: str, peer: str = "", ratio: float | None = None) -> None:
    print(f"| {work} | {ours} | {peer} | {'' if ratio is None else f'{ratio:.1f}'} |", flush=True)


def cpu(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def rate(work: Callable[[list[str]], Any], notes: list[str], seconds: float = SECONDS) -> float:
    """Megabytes a second. Each batch is decoded afresh, as Python keeps a string's UTF-8 form once made."""
    encoded, done, spent, at = [note.encode() for note in notes], 0, 0.0, 0
    while done < GIGABYTE and spent < seconds:
        count = int(min(max(done / spent / 1000, 50), 3000)) if spent else 50
        batch = [encoded[(at + step) % len(encoded)] for step in range(count)]
        spent += cpu(partial(work, [note.decode() for note in batch]))
        done, at = done + sum(map(len, batch)), at + count
    return done / 1e6 / spent


def command(*arguments: object) -> tuple[float, float]:
    """A whole command's seconds, and the peak megabytes of its largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "clinrex", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    peak = 0
    while process.poll() is None:
        # The peak in /proc starts afresh with the command; that of getrusage is inherited from here.
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max(peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status)), 0)
        time.sleep(0.005)
    if process.returncode:
        raise RuntimeError(f"clinrex {arguments[0]} exited with {process.returncode}")
    return time.perf_counter() - start, peak / 1000


def matching(models: dict[str, Any], crf: Crf, notes: list[str]) -> None:
    def share(model: Any) -> float:
        return len(read_together([model], notes)[0]) / len(notes)

    keyed = {name: model for name, model in models.items() if model.keywords}
    alone = {name: rate(model.extract_many, notes, 4) for name, model in keyed.items()}
    for name, model in keyed.items():
        if share(model) < 0.02:
            either = "|".join(re.escape(each.rstrip("*")) for each in model.keywords)
            regex = re.compile(rf"\b(?:{either})\b", re.IGNORECASE)
            plain = rate(lambda batch, regex=regex: [regex.findall(note) for note in batch], notes, 1)
            row(
                f"Rare keywords: {name}",
                f"{alone[name]:.0f} MB/s",
                f"`re`, {plain:.0f} MB/s",
                alone[name] / plain,
            )
    tagging = rate(crf.extract_many, notes, 5)
    for name, model in models.items():
        if not model.keywords:
            speed = rate(model.extract_many, notes)
            row(f"No keywords: {name}", f"{speed:.0f} MB/s", f"CRF, {tagging:.2f} MB/s", speed / tagging)
    together = rate(partial(read_together, list(keyed.values())), notes)
    for which, speed in (("slowest", min(alone.values())), ("median", median(alone.values()))):
        work = f"{len(keyed)} keyword models in one pass, time over the {which} alone"
        row(work, f"{together:.0f} MB/s", f"{speed:.0f} MB/s", speed / together)


def single_notes(models: dict[str, Any], notes: list[str]) -> None:
    sized = [note[:2000] for note in notes if len(note) >= 2000][:1000]
    for kind, keyed in (("with", True), ("without", False)):
        times = [
            median(cpu(partial(model.extract, note)) for note in sized) * 1000
            for model in models.values()
            if bool(model.keywords) == keyed
        ]
        row(f"One `extract` on 2 KB, models {kind} keywords", f"{min(times):.2f} to {max(times):.2f} ms")


def classifying(task: Task, notes: list[str]) -> None:
    ours = rate(clinrex.Classifier().fit(task.examples).classify_many, notes, 8)
    svm = strong_svm().fit([each.text for each in task.examples], [each.label for each in task.examples])
    theirs = rate(svm.predict, notes, 4)
    row(
        f"Classifier on whole notes: {task.name}",
        f"{ours:.1f} MB/s",
        f"SVM, {theirs:.2f} MB/s",
        ours / theirs,
    )


def growth(task: Task, estimator: Any) -> None:
    tenth = task.examples[: len(task.examples) // 10]
    estimator.fit(tenth[: len(tenth) // 2])
    few, all_ = (cpu(partial(estimator.fit, examples)) for examples in (tenth, task.examples))
    work = f"Ten times the data: {estimator.method} {type(estimator).__name__.lower()}, {task.name}"
    row(work, f"{all_:.1f} s", f"a tenth, {few:.1f} s", all_ / few)


def commands(models: dict[str, Any], source: Path, folder: Path) -> None:
    lines = source.read_bytes()
    (folder / "one.jsonl").write_bytes(lines[: lines.index(b"\n") + 1])
    for size in (100, 1000):
        with (folder / f"{size}.jsonl").open("wb") as file:
            file.writelines([lines] * round(size * 1e6 / len(lines)))
    for name, model in models.items():
        model.save(folder / "model.json")

        def apply(notes: object, workers: int) -> tuple[float, float]:
            model, output = folder / "model.json", folder / "out.csv"
            return command(
                "apply", folder / f"{notes}.jsonl", "-m", model, "-o", output, "--workers", workers
            )

        (_, small), (one, large), (two, _) = apply(100, 1), apply(1000, 1), apply(1000, 2)
        row(f"`apply` on 1 GB, two workers: {name}", f"{two:.1f} s", f"one worker, {one:.1f} s", one / two)
        row(f"Peak memory of `apply` on 1 GB: {name}", f"{large:.0f} MB", f"on 100 MB, {small:.0f} MB")
        row(f"`apply` on one note: {name}", f"{median(apply('one', 1)[0] for _ in range(3)):.2f} s")
    row("`--help`", f"{median(command('--help')[0] for _ in range(3)):.2f} s")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", metavar="DATA", type=Path)
    data = parser.parse_args(argv).data
    source = data / "notes" / "notes.jsonl"
    notes = [note.text for note in clinrex.read_notes(source)]
    extract, classify = (
        sorted(map(Task, sorted((data / kind).iterdir())), key=lambda task: task.path.stat().st_size)
        for kind in ("extract", "classify")
    )
    models = {task.name: clinrex.Extractor(task.keywords).fit(task.examples).model_ for task in extract}
    models["demo"] = clinrex.Extractor(demo.KEYWORDS["mets"]).fit(demo.mets()).model_
    largest, crf = extract[-1], Crf()
    print(f"{os.cpu_count()} cores\n\n| Work | clinrex | Beside | Ratio |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        theirs = cpu(partial(crf.fit, largest.examples))
        ours, _ = command("train", "extractor", largest.path, "-o", Path(folder, "model.json"))
        row(
            f"`train`, the whole command: {largest.name}",
            f"{ours:.1f} s",
            f"CRF, {theirs:.0f} s",
            theirs / ours,
        )
        matching(models, crf, notes)
        single_notes(models, notes)
        classifying(classify[-2], notes)
        for method in ("scorecard", "redex"):
            growth(largest, clinrex.Extractor(method=method))
        growth(classify[-1], clinrex.Classifier())
        growth(classify[-1], clinrex.Classifier(method="fallback", base="svm"))
        common = next(task.name for task in reversed(extract) if task.keywords)
        commands({name: models[name] for name in ("demo", common)}, source, Path(folder))


if __name__ == "__main__":
    main()
