"""How long a million synthetic result rows, of 100,000 patients, take to become the study table.

    python -m benchmarks.study [--rows N]

Times are the CPU seconds of whole commands. It needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import Any

import clinrex
from clinrex.data.tables.write import write_rows

VARIABLES = ["blood_pressure", "weight", "creatinine", "hba1c", "mets"]
ROWS_A_PATIENT = 10
DISTINCT_NOTES = 3_000


def note(random: Random) -> str:
    weight = random.choice([f"{random.uniform(45, 140):.1f} kg", f"{random.randint(100, 300)} lb"])
    sentences = [
        f"BP {random.randint(90, 210)}/{random.randint(50, 110)}.",
        f"Weight {weight}.",
        f"Creatinine {random.uniform(0.5, 6):.2f} mg/dL.",
        f"HbA1c {random.uniform(4.5, 13):.1f}%.",
        f"Reached {random.choice(['', '', '>', '2-'])}{random.randint(3, 13)} METs.",
    ]
    return " ".join(random.sample(sentences, random.randint(1, 4)))


def write_results(path: Path, count: int) -> None:
    """What `apply` gives for some notes, dealt out again and again to other patients and dates."""
    random = Random(0)
    by_note: dict[str, list[dict[str, Any]]] = {}
    for row in clinrex.tabulate([note(random) for _ in range(DISTINCT_NOTES)], VARIABLES):
        by_note.setdefault(row.pop("id"), []).append(row)
    notes = list(by_note.values())

    def rows() -> Iterator[tuple[Any, ...]]:
        written = 0
        while written < count:
            day = date(2015, 1, 1) + timedelta(random.randrange(3650))
            head = f"n{written}", f"p{random.randrange(count // ROWS_A_PATIENT)}", day.isoformat()
            for row in random.choice(notes)[: count - written]:
                written += 1
                yield *head, *row.values()

    write_rows(path, dict.fromkeys(["id", "group", "date", *notes[0][0]], str), rows())


def measured(*arguments: object) -> str:
    command = [sys.executable, "-m", "clinrex", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"clinrex {arguments[0]} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{usage.ru_utime + usage.ru_stime:.1f} | {megabytes:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results, out = Path(scratch, "results.csv"), Path(scratch, "out.csv")
        write_results(results, args.rows)
        print("| Command | CPU seconds | Peak MB |\n|---|---|---|")
        print(f"| `summarise --wide` | {measured('summarise', results, '--wide', '-o', out)} |", flush=True)
        print(f"| `summarise` | {measured('summarise', results, '-o', out)} |", flush=True)
        workbook = measured("summarise", results, "--wide", "-o", out.with_suffix(".xlsx"))
        print(f"| `summarise --wide` to a workbook | {workbook} |")


if __name__ == "__main__":
    main()
