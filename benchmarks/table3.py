"""The hybrid paper's Table III on a folder of tasks: each base model alone, and under both methods.

    python -m benchmarks.table3 DATA
    python -m benchmarks.table3 DATA --bases bert --encoder NAME --first 100 --tasks negation_en

DATA/classify has a folder for each task, with task.json, train.jsonl and test.jsonl. Scores are macro-F1 on
test.jsonl, beside that of always giving the commonest training class. In brackets is the share of texts that
rules decided: under `fallback`, those that went to a regex; under `scorecard`, those on which the rules
overruled the base. Times are the base's alone, in CPU time.
"""

import argparse
import json
import logging
import time
from pathlib import Path
from statistics import mode

import numpy as np
from sklearn.metrics import f1_score

import clinrex

HEADINGS = "Base", "Task", "Commonest", "Alone", "`fallback`", "`scorecard`", "Training, s", "A text, ms"
ROW = "| {} | {} | {:.3f} | {:.3f} | {:.3f} ({:.0%}) | {:.3f} ({:.0%}) | {:.1f} | {:.2f} |"


class OneBase(clinrex.Classifier):
    """Keeps its trained base from fit to fit, so that both methods are judged on the very same one."""

    trained = None

    def _train_base(self, notes):
        if self.trained is None:
            start = time.process_time()
            self.trained = super()._train_base(notes)
            self.seconds = time.process_time() - start
        return self.trained


def measure(task: Path, first: int | None, **options) -> list[float]:
    """The figures of one `ROW`."""
    keywords = json.loads((task / "task.json").read_bytes())["keywords"]
    train, test = (
        clinrex.read_examples(task / "train.jsonl")[:first],
        clinrex.read_examples(task / "test.jsonl"),
    )

    def score(predicted) -> float:
        return f1_score([example.label for example in test], predicted, average="macro")

    classifier = OneBase(keywords, **options)
    models = [classifier.set_params(method=method).fit(train).model_ for method in ("fallback", "scorecard")]
    start = time.process_time()
    chances = models[0].base_proba(test)
    milliseconds = 1000 * (time.process_time() - start) / len(test)
    # The base never sees a text with no keyword, which gets the same class in every column.
    alone = np.where(
        np.isnan(chances[:, 0]), models[0].predict(test), np.take(models[0].classes, chances.argmax(axis=1))
    )
    figures = [score([mode(example.label for example in train)] * len(test)), score(alone)]
    for model in models:
        by_rules = [decision.decided_by == "rules" for decision in model.classify_many(test)]
        figures += [score(model.predict(test)), np.mean(by_rules)]
    return [*figures, classifier.seconds, milliseconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--bases", nargs="+", default=["linear", "svm", "nb", "rf"])
    parser.add_argument("--tasks", nargs="+", help="default: all")
    parser.add_argument("--first", type=int, metavar="N", help="train on only the first N texts")
    parser.add_argument("--encoder", help="for bert")
    parser.add_argument("--monte-carlo", action="store_true", help="for bert")
    args = parser.parse_args()
    logging.getLogger("clinrex").setLevel(logging.ERROR)
    folder = args.data / "classify"
    tasks = args.tasks or sorted(path.parent.name for path in folder.glob("*/task.json"))
    if not tasks:
        parser.error(f"{folder} holds no task")
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for base in args.bases:
        options = {"encoder": args.encoder, "monte_carlo": args.monte_carlo} if base == "bert" else {}
        table = []
        for task in tasks:
            table.append(measure(folder / task, args.first, base=base, **options))
            print(ROW.format(base, task, *table[-1]), flush=True)
        print(ROW.format(base, f"**Mean of {len(tasks)}**", *np.mean(table, axis=0)), flush=True)


if __name__ == "__main__":
    main()
