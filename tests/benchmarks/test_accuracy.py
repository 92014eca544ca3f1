import json
import subprocess
import sys
from pathlib import Path

import pytest

from clinrex import demo

pytest.importorskip("pycrfsuite", reason="the CRF peer is in the dev extra")


def test_a_folder_of_tasks_gets_a_score_for_each_method_and_peer(tmp_path):
    for kind, name, make in ("extract", "mets", demo.mets), ("classify", "smoking", demo.smoking):
        folder = tmp_path / kind / name
        folder.mkdir(parents=True)
        (folder / "task.json").write_text(json.dumps({"keywords": demo.KEYWORDS[name]}), encoding="utf-8")
        for seed, split in enumerate(("train", "test")):
            records = [
                {"text": each.text, "group": each.group}
                | (
                    {"label": each.label}
                    if each.label
                    else {"spans": [span._asdict() for span in each.spans]}
                )
                for each in make(150, seed)
            ]
            (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    methods = ["crf", "redex", "typed-short", "svm", "rules-alone"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "benchmarks.accuracy", tmp_path, "--methods", *methods],
        cwd=Path(__file__).parents[2],
        text=True,
    )
    rows = {cells[0]: cells for line in printed.splitlines() if (cells := line.strip("| ").split(" | "))}
    assert all(0.5 < float(rows[method][2]) <= 1 for method in methods)
