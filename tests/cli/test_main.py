import os
import subprocess
import sys
from pathlib import Path

import pytest

from clinrex import __version__
from clinrex.cli.main import COMMANDS, main
from clinrex.models.extractor import ExtractorModel
from clinrex.rules import pattern as p
from clinrex.rules.rule import Condition, Rule
from clinrex.runtime.choose import LabelSettings

CLINREX = [sys.executable, "-m", "clinrex"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ExtractorModel(
        method="scorecard",
        rules=(Rule((Condition("preceded by", p.Word("≥")),), "año", 5, id=1),),
        cards=(LabelSettings("año", 1),),
        candidates={"año": p.NUMBER},
    ).save("model.json")
    Path("notes.jsonl").write_text('{"text": "Private ≥ 5"}\n' * 5000, encoding="utf-8")


def leaves_with(*words):
    with pytest.raises(SystemExit) as leaving:
        main(words)
    return leaving.value.code


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_examples(capsys, command):
    assert leaves_with(command, "--help") == 0
    assert f"\n  clinrex {command}" in capsys.readouterr().out.partition("examples:")[2]


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from clinrex.cli.main import COMMANDS, main\n"
        "for command in COMMANDS:\n"
        "    try: main([command, '--help'])\n"
        "    except SystemExit: assert not {'numpy', 'flask', 'pyarrow'} & set(sys.modules), command"
    )
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)


def test_no_command_prints_the_help_and_version_the_version(capsys):
    assert leaves_with() == 2
    assert "exit status" in capsys.readouterr().err
    assert leaves_with("--version") == 0
    assert capsys.readouterr().out.strip() == __version__


@pytest.mark.parametrize(("extra", "said"), [("Private", "Put quotes"), ("--secret=Private", "--secret")])
def test_stray_arguments_are_not_echoed(capsys, extra, said):
    assert leaves_with("show", "model.json", extra) == 2
    messages = capsys.readouterr().err
    assert said in messages
    assert "Private" not in messages


@pytest.mark.parametrize(
    ("kind", "said"),
    [(KeyError, "unexpected KeyError"), (MemoryError, "out of memory"), (KeyboardInterrupt, "interrupted")],
)
def test_an_unexpected_error_exits_with_1_and_shows_no_note(capsys, monkeypatch, kind, said):
    def fail(_, texts):
        raise kind(texts[0])

    monkeypatch.delenv("CLINREX_DEBUG")
    monkeypatch.setattr("clinrex.batch.rows.read_together", fail)
    assert main(["apply", "notes.jsonl", "-m", "model.json", "-o", "out.csv"]) == 1
    messages = capsys.readouterr().err
    assert said in messages
    assert "Private" not in messages
    assert sorted(path.name for path in Path().iterdir()) == ["model.json", "notes.jsonl"]


def test_an_output_that_is_an_input_under_another_name_is_refused(capsys):
    os.link("notes.jsonl", "same.json")
    assert main(["train", "extractor", "notes.jsonl", "-o", "same.json"]) == 2
    assert "also an input" in capsys.readouterr().err


@pytest.mark.parametrize(
    "url", ["postgresql://me:tiger@127.0.0.1/db", "postgresql://127.0.0.1/db?password=tiger"]
)
def test_a_url_given_in_place_of_a_file_does_not_show_its_password(capsys, url):
    assert main(["train", "extractor", url, "-o", "m.json"]) == 2
    assert main(["summarise", "notes.jsonl", "-o", url]) == 2
    assert "tiger" not in capsys.readouterr().err


def test_a_reader_that_stops_early_causes_no_complaint():
    command = [*CLINREX, "apply", "notes.jsonl", "-m", "model.json", "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.parametrize(
    "locale", [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}]
)
def test_output_is_the_same_in_any_locale(capsys, locale):
    words = ["explain", "-m", "model.json", "año ≥ 5"]
    assert main(words) == 0
    elsewhere = subprocess.run([*CLINREX, *words], env=os.environ | locale, capture_output=True, check=True)
    assert elsewhere.stdout.decode().splitlines() == capsys.readouterr().out.splitlines()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without telling it")
def test_a_request_to_stop_is_taken_as_ctrl_c(tmp_path):
    (tmp_path / "notes.jsonl").write_text('{"text": "Reached 7 METs"}\n' * 500_000, "utf-8")
    command = [*CLINREX, "snippets", "notes.jsonl", "--keywords", "mets", "-o", "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        process.stderr.readline()  # The warning that there are no groups comes with the first row.
        process.terminate()
        assert b"interrupted" in process.stderr.read()
    assert not any(tmp_path.glob("*out.csv*"))
