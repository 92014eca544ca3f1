"""Scores the reader's context and headings.

    python -m benchmarks.context DATA [--train-only]

DATA holds context/context_kit/, headings/ and measurements/.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from clinrex.reader.facts import CONTEXT_FLAGS
from clinrex.reader.public import context, sections
from clinrex.rules.never import NEVER_A_VALUE

KIT_NAMES = {"negated": "negated", "hypothetical": "hypothetical", "past": "historical"}
DROPPING_FLAGS = [
    CONTEXT_FLAGS[trait] for traits in NEVER_A_VALUE for trait in traits if trait in CONTEXT_FLAGS
]


def records(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def kit_scores(rows: list[dict]) -> str:
    found = [context(row["text"], row["start"], row["end"]) for row in rows]
    scores = []
    for flag, name in KIT_NAMES.items():
        pairs = Counter((getattr(one, flag), row[name]) for one, row in zip(found, rows, strict=True))
        twice_right = 2 * pairs[True, True]
        scores.append(f"{flag} {twice_right / (twice_right + pairs[True, False] + pairs[False, True]):.3f}")
    return ", ".join(scores)


def heading_f1(notes: list[dict]) -> float:
    right, recalled = [], []
    for note in notes:
        found = [heading[:2] for heading in sections(note["text"])]
        labelled = [(span["start"], span["end"]) for span in note["spans"]]
        for hits, these, those in ((right, found, labelled), (recalled, labelled, found)):
            hits += [any(start < stop and begin < end for begin, stop in those) for start, end in these]
    precision, recall = sum(right) / len(right), sum(recalled) / len(recalled)
    return 2 * precision * recall / (precision + recall)


def general_statements() -> str:
    lines = Path(__file__).with_name("general_statements.txt").read_text(encoding="utf-8").splitlines()
    counts = Counter[tuple[str, bool]]()
    for kind, marked in (line.split(" | ", 1) for line in lines if not line.startswith("#")):
        found = context(marked.replace("«", "").replace("»", ""), marked.index("«"), marked.index("»") - 1)
        counts[kind, any(getattr(found, flag) for flag in DROPPING_FLAGS)] += 1
    return ", ".join(
        f"{kind} {counts[kind, True]} of {counts[kind, True] + counts[kind, False]}"
        for kind in ("general", "own")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--train-only", action="store_true", help="leave the kit's test split unread")
    options = parser.parse_args()
    train = records(options.data / "context/context_kit/train.jsonl")
    print("context_kit, train:", kit_scores(train))
    if not options.train_only:
        test = records(options.data / "context/context_kit/test.jsonl")
        print("context_kit, test:", kit_scores(test))
        print("context_kit, both:", kit_scores(train + test))
    print(f"headings: {heading_f1(records(options.data / 'headings/notes.jsonl')):.3f}")
    values = [
        context(note["text"], value["start"], value["end"])
        for note in records(options.data / "measurements/notes.jsonl")
        for value in note["values"]
    ]
    dropped = sum(any(getattr(value, flag) for flag in DROPPING_FLAGS) for value in values)
    print(f"real values flagged as no fact of the patient: {dropped} of {len(values)}")
    print("synthetic statements flagged:", general_statements())


if __name__ == "__main__":
    main()
