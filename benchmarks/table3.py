"""The hybrid paper's Table III on a folder of tasks: each base model alone, and under both methods.

    python benchmarks/table3.py DATA
    python benchmarks/table3.py DATA --bases bert --tasks lab_range_en negation_en

DATA/classify has a folder for each task, with task.json, train.jsonl and test.jsonl. Scores are macro-F1 on
test.jsonl. In brackets is the share of its texts that rules decided: under `fallback`, those that went to a
regex; under `scorecard`, those on which the rules overruled the base.
"""

import argparse
import json
import logging
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

import clinrex

METHODS = "fallback", "scorecard"


class Remembering:
    """A base model that reads each batch once, since BERT is slow."""

    def __init__(self, base):
        self.name, self.base, self.seen = base.name, base, {}

    def probabilities(self, texts, windows):
        if (key := tuple(texts)) not in self.seen:
            self.seen[key] = self.base.probabilities(texts, windows)
        return self.seen[key]


class OneBase(clinrex.Classifier):
    """Keeps its trained base from fit to fit, so that both methods are judged on the very same one."""

    trained = None

    def _train_base(self, notes):
        if self.trained is None:
            trained = super()._train_base(notes)
            self.trained = trained._replace(base=Remembering(trained.base))
        return self.trained


def measure(task: Path, base: str) -> list[float]:
    """The base's macro-F1; then, for each method, its macro-F1 and the share that rules decided."""
    keywords = json.loads((task / "task.json").read_bytes())["keywords"]
    train, test = (clinrex.read_examples(task / f"{split}.jsonl") for split in ("train", "test"))
    truth = [example.label for example in test]
    classifier, figures = OneBase(keywords, base=base), []
    for method in METHODS:
        model = classifier.set_params(method=method).fit(train).model_
        predicted = model.predict(test)
        by_rules = [decision.decided_by == "rules" for decision in model.classify_many(test)]
        figures += [f1_score(truth, predicted, average="macro"), np.mean(by_rules)]
    # The base never sees a text with no keyword, which gets the same class in every column.
    chances = model.base_proba(test)
    alone = np.where(np.isnan(chances[:, 0]), predicted, np.take(model.classes, chances.argmax(axis=1)))
    return [f1_score(truth, alone, average="macro"), *figures]


def row(base: str, task: str, figures: list[float]) -> str:
    return "| {} | {} | {:.3f} | {:.3f} ({:.0%}) | {:.3f} ({:.0%}) |".format(base, task, *figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--bases", nargs="+", default=["linear", "svm", "nb", "rf"])
    parser.add_argument("--tasks", nargs="+", help="default: all")
    args = parser.parse_args()
    logging.getLogger("clinrex").setLevel(logging.ERROR)
    folder = args.data / "classify"
    tasks = args.tasks or sorted(path.parent.name for path in folder.glob("*/task.json"))
    if not tasks:
        parser.error(f"{folder} holds no task")
    print("| Base | Task | Alone | `fallback` | `scorecard` |\n|---|---|---|---|---|")
    for base in args.bases:
        table = []
        for task in tasks:
            table.append(measure(folder / task, base))
            print(row(base, task, table[-1]), flush=True)
        print(row(base, f"**Mean of {len(tasks)}**", np.mean(table, axis=0)), flush=True)


if __name__ == "__main__":
    main()
