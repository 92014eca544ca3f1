"""What the labelling page saves, and how fast it answers.

    python -m benchmarks.labelling order DATA/extract [--tasks a,b] [--dev]
    python -m benchmarks.labelling latency DATA/notes/notes.jsonl

`order` lets the gold labels stand in for the person, and sets the F1 after 150 items in the page's order
(its random checks included) against that of 150 and 300 random records. `--dev` scores on a part of the
training split, for tuning. `latency` times answers over HTTP, while the model retrains.
"""

import argparse
import json
import logging
import random
import re
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from urllib.parse import urlsplit

import clinrex
from clinrex.curation.items import in_words
from clinrex.curation.labelling.active_learning import Labelling
from clinrex.curation.labelling.templates import ItemsToLabel
from clinrex.data.labels_file import LabelsFile, Task
from clinrex.evaluation import evaluate
from clinrex.learning.folds import deal_folds
from clinrex.learning.privacy import groups_of
from clinrex.text.keywords import DEFAULT_WINDOW
from clinrex.text.records import Note, Span

BUDGET = 150


def in_page_order(train, task, seed, step):
    """The examples that the page saves in `BUDGET` answers, retraining every `step`."""
    gold = {f"{seed}-{at}": each for at, each in enumerate(train)}
    pool = ItemsToLabel([Note(each.text, name, each.group) for name, each in gold.items()], task)
    with tempfile.TemporaryDirectory() as folder:
        labelling = Labelling(LabelsFile(Path(folder, "labels.jsonl"), task), pool)
        for answered in range(BUDGET):
            item = labelling.offer.item
            ((first, last),), spans, free = item.windows, [], 0
            for start, end, label in sorted(in_words(gold[item.note]).spans):
                if max(first, free) <= start and end <= last:  # Marks cannot overlap.
                    spans.append(Span(start - first, end - first, label))
                    free = end
            labelling.answer(tuple(spans))
            if answered % step == step - 1 and answered < BUDGET - 1:
                labelling.plan = labelling.job().run()
        return clinrex.read_examples(labelling.file.path)


def f1(examples, task, test):
    if not any(each.spans for each in examples):
        return 0.0
    return evaluate(clinrex.Extractor(task.keywords).fit(examples), test).f1.value


def tasks(args):
    for path in sorted(args.data.glob("*/task.json")):
        about = json.loads(path.read_text(encoding="utf-8"))
        if about["n_train"] < 500 or (args.tasks and path.parent.name not in args.tasks.split(",")):
            continue
        train = clinrex.read_examples(path.with_name("train.jsonl"))
        if args.dev:
            held = deal_folds(groups_of(train), 3) == 0
            train, test = (
                [each for each, out in zip(train, held, strict=True) if out == side] for side in (0, 1)
            )
        else:
            test = clinrex.read_examples(path.with_name("test.jsonl"))
        task = Task("extractor", (about["label"],), tuple(about["keywords"]), DEFAULT_WINDOW)
        yield path.parent.name, task, train, test


def order(args):
    print(f"| Task | Page, {BUDGET} | Random, {BUDGET} | Random, {2 * BUDGET} |\n|---|---|---|---|")
    rows = []
    for name, task, train, test in tasks(args):
        seeds = range(args.seeds)
        row = [mean(f1(in_page_order(train, task, seed, args.step), task, test) for seed in seeds)]
        for size in (BUDGET, 2 * BUDGET):
            row.append(mean(f1(random.Random(seed).sample(train, size), task, test) for seed in seeds))
        rows.append(row)
        print(f"| {name} | {' | '.join(f'{each:.3f}' for each in row)} |", flush=True)
    print(f"| Mean | {' | '.join(f'{mean(column):.3f}' for column in zip(*rows, strict=True))} |")
    print(f"Reached on {sum(row[0] >= row[2] for row in rows)} of {len(rows)} tasks.")


def latency(args):
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder, "notes.jsonl")
        with notes.open("w", encoding="utf-8") as file:
            # Each copy has its words in another order, so that its windows are no duplicates.
            shuffler = random.Random(0)
            for note in islice(cycle(clinrex.read_notes(args.data)), args.notes):
                words = note.text.split(" ")
                words[::7] = shuffler.sample(words[::7], len(words[::7]))
                print(json.dumps({"text": " ".join(words)}), file=file)
        command = [
            "label",
            notes,
            "--keywords",
            args.keywords,
            "-o",
            Path(folder, "labels.jsonl"),
            "--no-browser",
        ]
        began = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "clinrex", *command], stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                addresses = (re.search(r"http://127\.0\.0\.1:\S+", line) for line in server.stderr)
                url = urlsplit(next(filter(None, addresses))[0])
                print(f"{notes.stat().st_size / 1e6:.0f} MB loaded in {time.perf_counter() - began:.1f} s")
                waits = sorted(answer_many(url, 200))
            finally:
                server.terminate()
    print(f"Next item, ms: median {median(waits):.0f}, 99th percentile {waits[-3]:.0f}, most {waits[-1]:.0f}")


def answer_many(url, count):
    """Mark the number before each "años" or "year", five items a second, and yield each wait in ms."""

    def ask(action, body=None):
        connection = HTTPConnection(url.netloc)
        connection.request(
            "POST" if body else "GET", url.path + action, body, {"Origin": f"http://{url.netloc}"}
        )
        return json.load(connection.getresponse())

    state = ask("state")
    for _ in range(count):
        offer = state["offer"]
        spans = [
            [*age.span(), state["labels"][0]] for age in re.finditer(r"\d+(?=.(años|year))", offer["text"])
        ]
        began = time.perf_counter()
        state = ask("answer", json.dumps({"item": offer["key"], "answer": spans}))
        yield 1000 * (time.perf_counter() - began)
        time.sleep(0.2)


def parser():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["order", "latency"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--tasks", help="comma-separated names (default: all with 500 training records)")
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--step", type=int, default=25, help="answers between retrainings")
    parser.add_argument("--notes", type=int, default=100_000)
    parser.add_argument("--keywords", default="años,year*")
    return parser


if __name__ == "__main__":
    logging.getLogger("clinrex").setLevel(logging.ERROR)
    arguments = parser().parse_args()
    {"order": order, "latency": latency}[arguments.measure](arguments)
