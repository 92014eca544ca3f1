"""Unfinished output may hold note text, so nothing is left of it, however its process ends."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from clinrex.files import replacing

WRITER = """
import sys
from clinrex.data.tables.write import write_rows

def rows():
    yield from [("Zelda has gout " * 20,)] * 5000
    print(flush=True)
    sys.stdin.read()

write_rows(sys.argv[1], {"text": str}, rows())
"""


@contextmanager
def writing(path):
    command = [sys.executable, "-c", WRITER, str(path)]
    environment = os.environ | {"TMPDIR": str(path.parent)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        process.stdout.readline()
        yield process


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl.gz", "out.parquet", "out.xlsx"])
def test_a_killed_writer_leaves_nothing(tmp_path, name):
    with writing(tmp_path / name) as process:
        process.kill()
    assert not any(tmp_path.iterdir())


def test_of_two_writers_the_last_to_finish_stands_whole(tmp_path):
    path = tmp_path / "out.csv"
    with writing(path) as process:
        with replacing(path) as file:
            file.write(b"quicker")
        assert path.read_bytes() == b"quicker"
        process.stdin.close()
        assert process.wait() == 0
    assert len(path.read_bytes().splitlines()) == 5001
    assert list(tmp_path.iterdir()) == [path]


def test_the_next_write_removes_a_copy_that_was_cut_short(tmp_path):
    (tmp_path / "out.csv.partial").write_bytes(b"Zelda has go")
    with replacing(tmp_path / "out.csv") as file:
        file.write(b"whole")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"out.csv": b"whole"}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(0o600)
    with replacing(path) as file:
        file.write(b"Zelda has gout")
    assert path.stat().st_mode & 0o777 == 0o600
