import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def task(tmp_path):
    folder = tmp_path / "classify" / "cough"
    folder.mkdir(parents=True)
    (folder / "task.json").write_text(json.dumps({"keywords": []}), encoding="utf-8")
    kinds = [("has a cough", "ill"), ("slept soundly", "well"), ("slept soundly", "well")]
    lines = [
        json.dumps({"text": f"bed {at} {text}", "label": of}) for at, (text, of) in enumerate(kinds * 70)
    ]
    for split in "train", "test":
        (folder / f"{split}.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return folder


def last_row(name, *arguments):
    command = [sys.executable, "-m", f"benchmarks.{name}", *arguments]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], encoding="utf-8")
    return printed.splitlines()[-1].strip("| ").split(" | ")


def test_a_base_is_scored_beside_the_commonest_class(task):
    row = last_row("table3", task.parents[1], "--bases", "nb", "--first", "30")
    assert row[2:5] == ["0.400", "1.000", "1.000 (0%)"]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads peak memory as Linux gives it")
def test_the_cost_of_the_hybrid_is_measured(task):
    texts, rules, *_ = last_row("hybrid_cost", task)
    assert (texts, rules) == ("210", "2")
