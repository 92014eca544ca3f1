"""Checks that exported modules give the rows of `apply`, on every task in a folder.

    python -m benchmarks.exported DATA [--tasks NAME ...] [--method redex]

DATA holds extract/ and classify/, with a folder for each task. Each model is trained, exported and run by the
commands themselves, and the module by a Python that sees only the standard library.
"""

import argparse
import json
import logging
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from clinrex.cli.main import main as clinrex

RUNNER = """
import json, runpy, sys
module = runpy.run_path(sys.argv[1])
notes = [json.loads(line) for line in open(sys.argv[2], encoding="utf-8")]
rows = module.get("extract") or (lambda text: [module["classify"](text)])
print(json.dumps([{"id": note["id"], **row} for note in notes for row in rows(note["text"])]))
"""


def check(task: Path, method: str, scratch: Path) -> bool:
    model, module, notes, table = (scratch / name for name in ("m.json", "m.py", "notes.jsonl", "rows.jsonl"))
    texts = [record["text"] for record in records(task / "test.jsonl")]
    lines = [json.dumps({"id": f"n{at}", "text": text}) + "\n" for at, text in enumerate(texts)]
    notes.write_text("".join(lines), "utf-8")
    keywords = ",".join(json.loads((task / "task.json").read_text("utf-8")).get("keywords") or ())
    kind = (
        ["extractor", "--method", method] if task.parent.name == "extract" else ["classifier", "--base=none"]
    )
    for command in (
        ["train", *kind, task / "train.jsonl", "--keywords", keywords, "-o", model],
        ["export", model, "-o", module],
        ["apply", notes, "-m", model, "-o", table, "--workers", "1"],
    ):
        if status := clinrex(list(map(str, command))):
            sys.exit(status)
    printed = subprocess.check_output([sys.executable, "-I", "-S", "-c", RUNNER, module, notes])
    rows = json.loads(printed)
    same = rows == records(table)
    print(f"| {task.name} | {len(rows)} | {'yes' if same else 'NO'} |", flush=True)
    return same


def records(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tasks", nargs="+", help="only these")
    parser.add_argument("--method", choices=["scorecard", "redex"], default="scorecard", help="of extractors")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    tasks = [each for kind in ("extract", "classify") for each in sorted((args.data / kind).glob("*/"))]
    print("| Task | Rows | Same as `apply` |\n|---|---|---|")
    with TemporaryDirectory() as scratch:
        same = [
            check(task, args.method, Path(scratch))
            for task in tasks
            if task.name in (args.tasks or [task.name])
        ]
    return 0 if same and all(same) else 1


if __name__ == "__main__":
    sys.exit(main())
