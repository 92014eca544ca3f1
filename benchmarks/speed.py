"""Speed and memory, beside peers in the same run.

    python -m benchmarks.speed DATA [--megabytes 80] [--only PART ...]

DATA has the tasks of `benchmarks.accuracy`, and notes/. Rates are those of a whole `apply` command with one
worker, start-up included, by CPU time. A peer reads the same file. Peak memory needs Linux.
medspaCy is measured if it is installed.
"""

import argparse
import json
import os
import re
import runpy
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import clinrex
from benchmarks.fresh_notes import fresh_notes, write_notes
from clinrex.reader.mentions import reader_of
from clinrex.reader.word_files import built_in_words
from clinrex.text.document import Document
from clinrex.variables.catalogue import variable_files
from clinrex.variables.declaration import read_declaration

STUDY = (
    *("blood_pressure", "heart_rate", "respiratory_rate", "temperature", "oxygen_saturation", "weight"),
    *("height", "bmi", "lvef", "haemoglobin", "haematocrit", "white_cells", "platelets", "sodium"),
    *("potassium", "bun", "creatinine", "glucose", "hba1c", "inr", "psa"),
)
RARE = "nyha"
WITHOUT_KEYWORDS = ("maccrobat_age", "maccrobat_lab_value")
"""Two tasks: one with few values in a note, and one with many."""
WHOLE_NOTES = "icd_chapter_es"
NUMBER = r"\d+(?:[.,]\d+)?"
MEDSPACY_NOTES = 150
SAMPLE_NOTES = 700
"""About a megabyte, for the work that is timed within this process."""


class Cost(NamedTuple):
    cpu_seconds: float
    seconds: float
    megabytes: float


def row(work: str, ours: str, peer: str = "", ratio: float | None = None) -> None:
    print(f"| {work} | {ours} | {peer} | {'' if ratio is None else f'{ratio:.2f}'} |", flush=True)


def cpu(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def command(*arguments: object) -> Cost:
    """The memory is the peak of the command's first process, which is one of its workers."""
    start, before = time.perf_counter(), os.times()
    line = [sys.executable, "-m", "clinrex", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        # The peak in /proc starts afresh with the command; that of getrusage is inherited from here.
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max(peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status)), 0)
        time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"clinrex {arguments[0]} exited with {process.returncode}")
    after = os.times()
    spent = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(spent, time.perf_counter() - start, peak / 1000)


def names_regex(variable: str) -> str:
    keywords = read_declaration(variable_files()[variable]).all_keywords
    return r"\b(?:{})\b".format("|".join(re.escape(each).replace(r"\*", r"\w*") for each in keywords))


def medspacy_reader() -> Callable[[str], Any]:
    """Its sentences, sections and context, with each number as a target."""
    import medspacy
    from loguru import logger
    from medspacy.ner import TargetRule

    logger.remove()  # Its sentence splitter logs each token.
    steps = ("pyrush", "target_matcher", "context", "sectionizer")
    reader = medspacy.load(medspacy_enable=[f"medspacy_{step}" for step in steps])
    reader.get_pipe("medspacy_target_matcher").add(TargetRule("number", "NUMBER", [{"LIKE_NUM": True}]))
    return reader


class Bench:
    """Each of `PARTS` is a method that prints its rows."""

    def __init__(self, data: Path, megabytes: float, folder: Path) -> None:
        self.data, self.megabytes, self.folder = data, megabytes, folder
        self.notes = fresh_notes(data / "notes", megabytes)
        self.file = write_notes(self.notes, folder / "notes.jsonl")
        self.sample = self.notes[:SAMPLE_NOTES]

    def study(self) -> None:
        ours = self._study
        theirs = self._scan([rf"{names_regex(name)}\D{{0,30}}({NUMBER})" for name in STUDY])
        self._compare(f"{len(STUDY)} ready-made variables", ours, "A regex for each", theirs)
        every = self._apply(list(variable_files()))
        self._compare(f"All {len(variable_files())}", every, f"Those {len(STUDY)}", ours.cpu_seconds)
        row("Peak memory of the last", f"{every.megabytes:.0f} MB")

    def rare(self) -> None:
        theirs = self._scan([names_regex(RARE)])
        self._compare(f"Rare keywords: `{RARE}`", self._apply([RARE]), "`re` finding the keywords", theirs)

    def no_keywords(self) -> None:
        theirs, model = self._scan([NUMBER]), self.folder / "model.json"
        for task in WITHOUT_KEYWORDS:
            command("train", "extractor", self.data / "extract" / task / "train.jsonl", "-o", model)
            self._compare(f"No keywords: {task}", self._apply([model]), "`re` finding the numbers", theirs)

    def context(self) -> None:
        def read(note: str) -> None:
            reader = reader_of(Document(note), built_in_words())
            for number in re.finditer(NUMBER, reader.layout.text):
                reader.context(*number.span())

        ours, work = self._rate(read), "The section and context of every number"
        if not find_spec("medspacy"):
            row(work, f"{ours:.1f} MB/s")
            return
        theirs = self._rate(medspacy_reader(), self.sample[:MEDSPACY_NOTES])
        row(work, f"{ours:.1f} MB/s", f"medspaCy, {theirs:.3f} MB/s", ours / theirs)

    def one_note(self) -> None:
        sized = [note[:2000] for note in self.notes if len(note) >= 2000][:200]
        models = list(map(clinrex.load, STUDY))
        for model in models:
            model.extract_many(self.notes[-SAMPLE_NOTES:])  # So that its regexes are compiled.
        times = [[cpu(partial(model.extract, note)) * 1000 for note in sized] for model in models]
        means = sorted(map(mean, times))
        slow = max(sorted(its)[int(len(its) * 0.9)] for its in times)
        row(
            f"One `extract` call on 2 KB, for each of the {len(STUDY)}",
            f"mean {means[0]:.2f} to {means[-1]:.2f} ms; one call in ten, up to {slow:.1f} ms",
        )

    def exported(self) -> None:
        rates, module = [], self.folder / "exported.py"
        for name in STUDY:
            clinrex.load(name).export(module)
            rates.append(self._rate(runpy.run_path(str(module))["extract"]))
        row(f"An exported module, for each of the {len(STUDY)}", f"{min(rates):.1f} to {max(rates):.1f} MB/s")

    def start_up(self) -> None:
        few = write_notes(self.notes[:100], self.folder / "few.jsonl")
        seconds = median(self._apply(STUDY, few).cpu_seconds for _ in range(3))
        row(f"{len(STUDY)} variables on 100 notes, the whole process", f"{seconds:.2f} s")
        row("`--help`", f"{median(command('--help').cpu_seconds for _ in range(3)):.2f} s")

    def workers(self) -> None:
        """By the clock, so it needs two idle cores."""
        one, two = self._study.seconds, self._apply(STUDY, workers=2).seconds
        row("Two workers", f"{two:.1f} s", f"One, {one:.1f} s", one / two)

    def classifier(self) -> None:
        task, labels, model = self.data / "classify" / WHOLE_NOTES, self.folder / "all.jsonl", "classes.json"
        labels.write_bytes(b"".join((task / f"{split}.jsonl").read_bytes() for split in ("train", "test")))
        cost = command("train", "classifier", labels, "-o", self.folder / model)
        work = f"Training a classifier on {len(labels.read_bytes().splitlines()):,} whole notes"
        row(work, f"{cost.cpu_seconds:.1f} s, {cost.megabytes:.0f} MB")
        row("Applying it", f"{self.megabytes / self._apply([self.folder / model]).cpu_seconds:.1f} MB/s")

    @cached_property
    def _study(self) -> Cost:
        return self._apply(STUDY)

    def _apply(self, models: Sequence[object], notes: Path | None = None, workers: int = 1) -> Cost:
        options = [each for model in models for each in ("-m", model)]
        output = self.folder / "results.csv"
        return command("apply", notes or self.file, *options, "-o", output, "--workers", workers)

    def _scan(self, regexes: list[str]) -> float:
        """The CPU seconds of a script that finds each regex in each note of the file."""
        start, patterns = time.process_time(), [re.compile(regex, re.IGNORECASE) for regex in regexes]
        with self.file.open(encoding="utf-8") as lines:
            for line in lines:
                text = json.loads(line)["text"]
                for pattern in patterns:
                    pattern.findall(text)
        return time.process_time() - start

    def _compare(self, work: str, ours: Cost, peer: str, seconds: float) -> None:
        rate, their_rate = self.megabytes / ours.cpu_seconds, self.megabytes / seconds
        row(work, f"{rate:.1f} MB/s", f"{peer}, {their_rate:.1f} MB/s", rate / their_rate)

    def _rate(self, work: Callable[[str], Any], notes: Sequence[str] = ()) -> float:
        """Megabytes a second over some notes or else the sample, with the compiling of regexes included."""
        seconds = cpu(lambda: [work(note) for note in notes or self.sample])
        return sum(len(note.encode()) for note in notes or self.sample) / 1e6 / seconds


PARTS = [name for name in vars(Bench) if not name.startswith("_")]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--megabytes", type=float, default=80, help="of notes to read (default: 80)")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="only these parts")
    options = parser.parse_args(argv)
    print(f"{options.megabytes:g} MB, {os.cpu_count()} cores\n")
    print("| Work | clinrex | Beside it | Times as fast |\n|---|---|---|---|")
    with TemporaryDirectory() as folder:
        bench = Bench(options.data, options.megabytes, Path(folder))
        for part in options.only:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
