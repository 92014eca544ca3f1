"""What the labelling server answers, and to whom."""

import json
import shutil
import socket
import sys
import time
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

import clinrex
from clinrex import demo
from clinrex.cli.main import main
from clinrex.curation.labelling.active_learning import Labelling
from clinrex.curation.labelling.templates import ItemsToLabel
from clinrex.data.labels_file import LabelsFile, Task
from clinrex.review.server import Server
from clinrex.text.markup.plain import plain
from clinrex.text.records import Note

TEXTS = ["Zebulon reached 7 METs", "Zebulon has bone mets"]


@pytest.fixture
def server(label, write_notes, tmp_path):
    return label(write_notes(TEXTS), "--keywords", "mets", "-o", tmp_path / "labels.jsonl")


def test_only_the_page_itself_with_the_token_is_answered(server):
    answer = {"item": server.state()["offer"]["key"], "answer": []}
    refused = [
        server.ask("/"),
        server.ask("/state"),
        server.ask("/%C3%A9/state"),
        server.ask(f"{urlsplit(server.address).path[:-2]}/state"),
        server.ask("state", Host="clinic.example", Origin=None),
        server.ask("state", Host="127.0.0.1.example", Origin="http://127.0.0.1.example"),
        server.ask("state", Origin="http://clinic.example"),
        server.ask("answer", answer, Origin="http://127.0.0.1:1"),
        server.ask("answer", answer, Origin=None),
    ]
    assert [(status, "Zebulon" in body) for status, body, _ in refused] == [(403, False)] * len(refused)
    assert server.state()["progress"]["answered"] == 0

    status, _, headers = server.ask("")
    assert (status, headers["Cache-Control"]) == (200, "no-store")
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_bad_and_conflicting_answers_are_refused_and_nothing_is_logged(server, tmp_path):
    key = server.state()["offer"]["key"]
    for answer in ([[0, 99, "mets"]], [[2, 2, "mets"]], [[0, 2, "bmi"]], "mets", [[0]], 7):
        assert server.ask("answer", {"item": key, "answer": answer})[0] == 400
    assert server.ask("answer", {"item": "another", "answer": []})[0] == 400
    tries = [[], [], [[0, 7, "mets"]], None]
    assert [server.ask("answer", {"item": key, "answer": each})[0] for each in tries] == [200, 200, 409, 409]

    said = "".join(server.stop())
    assert server.process.returncode == 0
    assert "clinrex train extractor" in said
    assert "Zebulon" not in said and urlsplit(server.address).path not in said and "Traceback" not in said
    assert len(clinrex.read_examples(tmp_path / "labels.jsonl")) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c_after_retraining_warns_of_nothing(label, write_notes, tmp_path):
    gold = {plain(each.text).text.strip(): each for each in demo.mets(60) if len(each.text.split()) < 18}
    server = label(write_notes(gold), "--keywords", "mets", "-o", tmp_path / "labels.jsonl")
    server.answer(8, lambda text: gold[text].spans)
    while server.state()["progress"]["learning"]:
        time.sleep(0.1)
    assert "Warning" not in "".join(server.stop())


def test_a_file_that_does_not_record_its_columns_is_not_continued_without_its_patients(tmp_path, capsys):
    labels = shutil.copy(Path(__file__).parents[1] / "releases/0.1.0/labels.jsonl", tmp_path)
    (notes := tmp_path / "notes.csv").write_text("text,who\nReached 7 METs,p1\n")
    assert main(["label", str(notes), "-o", labels]) == 2
    assert "its answers have patients" in capsys.readouterr().err


def test_the_browsers_ticket_works_once(tmp_path):
    task = Task("extractor", ("mets",), ("mets",), 20)
    server = Server(
        [Labelling(LabelsFile(tmp_path / "l", task), ItemsToLabel(map(Note, TEXTS), task))], 0, print
    )
    assert server.http.socket.getsockname()[0] == "127.0.0.1"
    (thread := Thread(target=server.http.serve_forever)).start()
    fetch = build_opener(ProxyHandler({})).open
    try:
        with fetch(server.ticket) as reply:
            assert reply.url == server.address != server.ticket
            reply.read()
        with pytest.raises(OSError, match="403") as refusal:
            fetch(server.ticket)
        refusal.value.close()
    finally:
        server.http.shutdown()
        thread.join()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--keywords", "bmi"], "no note has one of the keywords"),
        (["--classes", "yes"], "two or more"),
        (["--window", "-1"], "0 or more"),
        (["--sample", "5"], "needs both"),
        (["--audit", "r.csv", "-m", "m.json", "--keywords", "mets"], "from the model"),
        (["-o", "-"], "need a file"),
    ],
)
def test_bad_usage_is_explained_and_leaves_no_file(write_notes, tmp_path, capsys, options, cause):
    assert main(["label", str(write_notes(TEXTS)), "-o", str(tmp_path / "l.jsonl"), *options]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "l.jsonl").exists()


def test_a_port_in_use_is_explained(write_notes, tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["label", str(write_notes(TEXTS)), "-o", str(tmp_path / "l.jsonl"), "--port", port]) == 2
    assert "is in use" in capsys.readouterr().err


def test_an_audit_shows_nothing_of_the_run_and_ends_with_its_figures(label, write_notes, tmp_path, capsys):
    notes = write_notes([f"Achieved {n} METs." for n in range(4, 12)] + ["Bone mets.", "Liver mets."])
    model, results = tmp_path / "mets.json", tmp_path / "results.csv"
    clinrex.Extractor(keywords="mets").fit(demo.mets(200)).save(model)
    assert main(["apply", str(notes), "-m", str(model), "-o", str(results)]) == 0
    command = [notes, "--audit", results, "-m", model, "--sample", "3", "-o", tmp_path / "audit.jsonl"]
    server = label(*command)
    state = server.state()
    while offer := state["offer"]:
        assert (offer["filled"], state["conclusion"], list(state["progress"])) == (
            None,
            None,
            ["answered", "skipped", "left"],
        )
        spans = [[*offer["tokens"][1], "mets"]] if "Achieved" in offer["text"] else []
        state = json.loads(server.ask("answer", {"item": offer["key"], "answer": spans})[1])
    assert state["progress"]["answered"] == 5
    name, precision, _ = state["conclusion"]["variables"][0]["figures"][0]
    assert (name, precision[0]) == ("mets, by value", 1)
    server.kill()

    capsys.readouterr()
    assert main(["label", *map(str, command)]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["with", "a", "value", "8", "3", "3", "0"] in lines
    assert ["with", "no", "value", "2", "2", "2", "0"] in lines
