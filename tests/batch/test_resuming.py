"""A run that is stopped in any way leaves no output, and the same command finishes it."""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import clinrex as library
from clinrex.batch import rows
from clinrex.batch.journal import journal_beside
from clinrex.data.read import read_rows

pytestmark = pytest.mark.usefixtures("folder", "small_blocks")
posix = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL and a limit on the size of files")

APPLY = "apply notes.jsonl -m mets.json -m smoking.json --all-notes -o"
OUTPUTS = [
    "out.csv",
    "out.tsv",
    "out.jsonl.gz",
    "out.xlsx",
    "out.parquet",
    "out.json --output-format label-studio",
]

KILLED = """
from clinrex.batch.run import Run
count = Run._count
Run._count = lambda run, part: os.kill(os.getpid(), 9) if run.counts.notes > 50 else count(run, part)
"""
DISK_FULL = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))"


def in_a_process(command, fate):
    script = "\n".join(
        [
            "import os, sys",
            "from clinrex.cli.main import main",
            "from clinrex.data.tables import paging",
            "paging.PAGE_BYTES = 1000",
            fate,
            "sys.exit(main(sys.argv[1:]))",
        ]
    )
    # This returns only when every process that holds the pipes has ended, workers included.
    return subprocess.run(
        [sys.executable, "-c", script, *command.split()], capture_output=True, text=True, timeout=120
    )


def contents(name):
    return list(read_rows(name)) if name.endswith(".xlsx") else Path(name).read_bytes()


@posix
@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(("fate", "status"), [(KILLED, -9), (DISK_FULL, 1)], ids=["killed", "disk full"])
def test_a_stopped_run_resumes_with_no_row_lost_or_doubled(
    clinrex, folder, monkeypatch, output, fate, status
):
    name, before = output.split()[0], set(folder.iterdir())
    with Path("notes.jsonl").open("r+", encoding="utf-8") as file:
        file.write("!")
    counts = clinrex(f"{APPLY} {output}", status=3)
    whole, after = contents(name), set(folder.iterdir())
    for path in after - before:
        path.unlink()

    stopped = in_a_process(f"{APPLY} {output}", fate)
    assert stopped.returncode == status, stopped.stderr
    assert fate == KILLED or ("Make room" in stopped.stderr and "Traceback" not in stopped.stderr)
    assert not after - before & set(folder.iterdir())

    read, real = [], rows.read_together
    monkeypatch.setattr(
        rows, "read_together", lambda models, texts: real(models, read.extend(texts) or texts)
    )
    assert clinrex(f"{APPLY} {output} --workers 1", status=3).endswith(counts)
    assert 0 < len(read) < 190
    assert contents(name) == whole
    assert set(folder.iterdir()) == after


@posix
@pytest.mark.parametrize("output", ["o.csv --evidence", "o.xlsx --evidence", OUTPUTS[-1]])
def test_a_killed_run_leaves_no_sentence_on_the_disk(folder, output):
    Path("secret.jsonl").write_text('{"text": "Zelda reached 7 METs."}\n' * 5000, encoding="utf-8")
    before = set(folder.rglob("*"))
    late = KILLED.replace("> 50", "> 4000")
    assert in_a_process(f"apply secret.jsonl -m mets.json --workers 1 -o {output}", late).returncode == -9
    left = [path.read_bytes() for path in set(folder.rglob("*")) - before if path.is_file()]
    assert left and not any(b"Zelda" in each for each in left)


@posix
def test_workers_end_with_a_killed_parent(clinrex):
    assert in_a_process(f"{APPLY} out.csv --workers 2", KILLED).returncode == -signal.SIGKILL
    assert "Resuming" in clinrex(f"{APPLY} out.csv")


def test_ctrl_c_keeps_the_old_output_and_says_how_to_resume(clinrex, interrupted):
    Path("out.jsonl").write_text("earlier results", encoding="utf-8")
    assert "The same command resumes it" in interrupted(f"{APPLY} out.jsonl")
    assert Path("out.jsonl").read_text(encoding="utf-8") == "earlier results"
    assert "Resuming" in clinrex(f"{APPLY} out.jsonl")
    assert list(read_rows("out.jsonl")) == library.tabulate(
        "notes.jsonl", ["mets.json", "smoking.json"], all_notes=True
    )


def change_model():
    replace(library.load("mets.json"), window=5).save("mets.json")


def change_input():
    notes = Path("notes.jsonl")
    later = notes.stat().st_mtime + 5
    notes.write_bytes(notes.read_bytes().replace(b"Reached 0", b"Reached 9"))
    os.utime(notes, (later, later))


@pytest.mark.parametrize(
    ("change", "options", "what"),
    [(change_model, "", "a model"), (change_input, "", "the input"), (str, "--carry date", "an option")],
)
def test_a_resume_after_a_change_is_refused_until_restarted(clinrex, interrupted, change, options, what):
    interrupted(f"{APPLY} out.csv")
    change()
    assert f"{what} has changed" in clinrex(f"{APPLY} out.csv {options}", status=2)
    assert not Path("out.csv").exists()
    assert Path("out.csv.resume").exists()
    clinrex(f"{APPLY} out.csv {options} --restart")
    clinrex(f"{APPLY} fresh.csv {options}")
    assert Path("out.csv").read_bytes() == Path("fresh.csv").read_bytes()


def test_two_runs_cannot_write_one_output(clinrex):
    with journal_beside(Path("out.csv")):
        assert "another run" in clinrex(f"{APPLY} out.csv --restart", status=2)
        assert Path("out.csv.resume").exists()


@pytest.mark.parametrize("name", ["out.csv.resume", "out.csv.resume/journal", "out.csv.resume/mine.txt"])
def test_a_damaged_journal_or_something_else_in_its_place_is_refused_and_left(clinrex, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("something else " * 100, encoding="utf-8")
    assert "Delete it" in clinrex(f"{APPLY} out.csv", status=2)
    assert Path(name).exists()
