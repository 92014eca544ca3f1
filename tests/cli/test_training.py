"""`train`, `crossval`, `evaluate` and `snippets`."""

import json
import shlex
from pathlib import Path

import pytest

import clinrex
from clinrex.cli.main import main
from clinrex.data.labels_file import Entry, LabelsFile, Task
from clinrex.data.read import read_rows
from clinrex.data.tables.write import write_rows

FILLER = "Seen in clinic with no new complaints and all is as before. " * 2


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Forty notes: plain, with spans, with classes and with typed values."""
    monkeypatch.chdir(tmp_path)
    notes = []
    for at in range(40):
        before, value = f"{FILLER}Age {20 + at}. Reached ", str(at % 9 + 2)
        text = f"{before}{value} METs. {FILLER}Goal of {at + 30} METs." + " Quit." * (at % 2)
        spans = [{"start": len(before), "end": len(before) + len(value), "label": "mets"}]
        label = "former" if at % 2 else "current"
        notes.append({"id": f"n{at}", "patient": f"p{at // 2}", "text": text, "spans": spans, "label": label})
        notes[-1]["typed"] = value
    for name, kept in {"notes": "", "spans": "spans", "classes": "label", "typed": "typed"}.items():
        records = ({key: note[key] for key in ("id", "patient", "text", *kept.split())} for note in notes)
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")


@pytest.fixture
def run(capsys):
    def run(command, status=0):
        capsys.readouterr()
        given = main(command.split())
        printed = capsys.readouterr()
        assert given == status, printed.err
        return printed

    return run


def found(model):
    return [
        (each.label, each.text) for each in clinrex.load(model).extract("Reached 12 METs. Goal of 90 METs.")
    ]


@pytest.mark.parametrize("method", ["scorecard", "redex"])
def test_an_extractor_is_trained_and_saved(run, method):
    run(f"train extractor spans.jsonl --keywords mets --method {method} -o m.json")
    assert found("m.json") == [("mets", "12")]


def test_typed_values_take_their_columns_name_unless_given_a_label(run):
    run("train extractor typed.jsonl --value-column typed --keywords mets -o m.json")
    assert found("m.json") == [("typed", "12")]
    run("train extractor typed.jsonl --value-column typed --label mets --keywords mets -o m.json")
    assert found("m.json") == [("mets", "12")]


def test_training_says_when_texts_were_counted_and_not_patients(run):
    assert "not patients" in run("train classifier classes.jsonl --group-column none -o m.json").err
    assert "not patients" not in run("train classifier classes.jsonl -o m.json").err


def test_training_shows_serious_faults_in_the_labels(run):
    first = json.loads(Path("classes.jsonl").read_text(encoding="utf-8").splitlines()[0])
    with Path("classes.jsonl").open("a", encoding="utf-8") as file:
        file.write("\n" + json.dumps(first | {"id": "again", "label": "former"}))
    assert "41" in run("train classifier classes.jsonl -o m.json").err.partition("Learned")[0]


@pytest.mark.parametrize(
    ("kind", "data", "options"),
    [
        ("extractor", "spans", "--method redex --protected reached --tiers 1 --max-rules 9 --precision 0.5"),
        ("classifier", "classes", "--base none --min-confidence 0.6 --max-rules 5"),
    ],
)
def test_retraining_from_a_model_repeats_its_settings(run, kind, data, options):
    run(f"train {kind} {data}.jsonl --keywords mets --window 7 --min-support 4 {options} -o first.json")
    run(f"train {kind} {data}.jsonl --from first.json -o again.json")
    assert Path("again.json").read_bytes() == Path("first.json").read_bytes()
    run(f"train {kind} {data}.jsonl --from first.json --window 3 -o first.json")
    model = clinrex.load("first.json")
    assert (model.keywords, model.window, model.privacy.min_support) == (("mets",), 3, 4)


def test_labels_files_bring_their_keywords_and_window_however_many_there_are(run):
    examples = clinrex.read_examples("spans.jsonl")
    for name, keywords, its in (("ana", ("mets",), examples[:20]), ("ben", ("mets", "goal"), examples[20:])):
        file = LabelsFile(f"by_{name}.jsonl", Task("extractor", ("mets",), keywords, 6))
        for each in its:
            file.add(Entry(each.id, (each,), False))
    for data, keywords in (("by_ana.jsonl", {"mets"}), ("by_*.jsonl", {"mets", "goal"})):
        run(f"train extractor {data} -o m.json")
        model = clinrex.load("m.json")
        assert (set(model.keywords), model.window) == (keywords, 6)
        assert "Suggested" not in run(f"check {data} --quick").out


def test_retraining_keeps_the_users_edits(run):
    run("train extractor spans.jsonl --keywords mets --method redex --tiers 1 -o m.json")
    clinrex.load("m.json").edit(veto="is 12").save("m.json")
    run("train extractor spans.jsonl --from m.json --method scorecard -o again.json")
    assert found("again.json") == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("extractor --base svm", "only for classifiers"),
        ("extractor --min-confidence 0.5", "only for classifiers"),
        ("extractor --method fallback", "scorecard or redex"),
        ("extractor --tiers 1", "--method redex"),
        ("extractor --protected not", "--method redex"),
        ("extractor --window 5", "--keywords"),
        ("classifier --precision 0.9", "only for extractors"),
        ("classifier --method redex", "scorecard or fallback"),
        ("classifier --encoder x", "--base bert"),
    ],
)
@pytest.mark.parametrize("command", ["train {} absent.jsonl -o m.json", "crossval {} absent.jsonl"])
def test_an_option_that_would_do_nothing_is_an_error(run, command, options, cause):
    assert cause in run(command.format(options), status=2).err


def test_an_output_that_cannot_be_written_is_found_before_training(run):
    assert "cannot be written" in run("train extractor absent.jsonl -o nowhere/m.json", status=2).err


def test_scores_are_printed_as_text_or_json(run):
    run("train classifier classes.jsonl -o a.json")
    run("train classifier classes.jsonl --base none -o b.json")
    a, b, examples = clinrex.load("a.json"), clinrex.load("b.json"), clinrex.read_examples("classes.jsonl")
    from clinrex.evaluation import compare, crossval, evaluate

    for command, scores in {
        "evaluate classes.jsonl -m a.json": evaluate(a, examples),
        "evaluate classes.jsonl -m a.json -m b.json": compare(a, b, examples),
        "crossval classifier classes.jsonl --base none --folds 2": crossval(
            clinrex.Classifier(base="none"), examples, 2
        ),
    }.items():
        assert run(command).out == f"{scores}\n"
        assert json.loads(run(f"{command} --json").out) == json.loads(json.dumps(scores.as_dict()))
    assert "twice" in run("evaluate classes.jsonl -m a.json -m a.json -m b.json", status=2).err


def test_snippets_are_windows_that_name_their_note_and_group(run):
    assert "written: 80" in run("snippets notes.jsonl --keywords mets --window 2 -o out.jsonl").err
    first = next(read_rows("out.jsonl"))
    assert first == {
        "id": "n0:128",
        "group": "p0",
        "note": "n0",
        "offset": 128,
        "text": "Reached 2 METs. Seen in",
        "above": None,
    }
    run("snippets notes.jsonl --keywords mets --window 1 --group-column patient --per-note -o out.jsonl")
    rows = list(read_rows("out.jsonl"))
    assert (len(rows), rows[0]["group"], rows[0]["text"]) == (40, "p0", "2 METs. Seen\n[…]\nGoal of 30 METs.")


def test_snippets_train_as_they_are_once_labelled(run):
    run("snippets notes.jsonl --keywords mets --window 3 -o out.xlsx")
    rows = list(read_rows("out.xlsx"))
    typed = [row["text"].partition("Reached ")[2].partition(" ")[0] or "none" for row in rows]
    columns = dict.fromkeys([*rows[0], "mets"], str)
    write_rows("out.xlsx", columns, [(*row.values(), value) for row, value in zip(rows, typed, strict=True)])
    assert (
        "not patients"
        not in run("train extractor out.xlsx --value-column mets --keywords mets -o m.json").err
    )
    assert found("m.json") == [("mets", "12")]


def test_a_sample_of_snippets_is_shuffled_and_a_larger_one_begins_with_it(run):
    assert (
        "written: 10 of 80" in run("snippets notes.jsonl --keywords mets --window 2 --sample 10 -o a.csv").err
    )
    assert "written: 80." in run("snippets notes.jsonl --keywords mets --window 2 --sample 99 -o b.csv").err
    run("snippets notes.jsonl --keywords mets --window 2 -o c.csv")
    few, more, every = ([row["id"] for row in read_rows(f"{name}.csv")] for name in "abc")
    assert few == more[:10] != every[:10]
    assert sorted(more) == sorted(every)
    assert "are labelled" in run("snippets spans.jsonl --keywords mets --sample 5 -o d.jsonl", status=2).err


@pytest.mark.parametrize(("option", "column"), [("", "value"), ("--per-note", "label")])
def test_snippets_give_the_command_that_trains_on_the_same_windows(run, option, column):
    said = run(f"snippets notes.jsonl --keywords mets,goal --window 3 {option} -o out.csv").err
    assert f"column named {column}" in said
    rows = list(read_rows("out.csv"))
    answers = ["2" if "Reached 2" in row["text"] else "none" for row in rows]
    columns = dict.fromkeys([*rows[0], column], str)
    write_rows("out.csv", columns, [(*row.values(), each) for row, each in zip(rows, answers, strict=True)])
    assert main(shlex.split(said.splitlines()[-1])[1:]) == 0
    model = clinrex.load("model.json")
    assert (set(model.keywords), model.window) == ({"mets", "goal"}, 3)


def test_snippets_say_when_notes_will_count_as_patients_or_have_no_keyword(run):
    assert "--group-column" in run("snippets notes.jsonl --keywords mets --group-column none -o a.csv").err
    said = run("snippets notes.jsonl --keywords absent --group-column patient -o a.csv").err
    assert "No note has a keyword" in said
    assert "--group-column" not in said


@pytest.mark.parametrize(
    ("kind", "data", "unread"),
    [("extractor", "spans", 1), ("classifier", "classes", 1), ("classifier", "classes", 24)],
)
def test_training_says_once_what_the_keywords_miss(run, kind, data, unread):
    path = Path(f"{data}.jsonl")
    path.write_text(path.read_text("utf-8").replace("METs", "laps", 2 * unread), "utf-8")
    said = run(f"train {kind} {path} --keywords mets --group-column patient -o m.json").err
    assert said.count("warning") == said.count("Add a keyword") == 1


@pytest.mark.parametrize("output", ["out.jsonl", "out.parquet"])
def test_snippets_shift_spans(run, output):
    run(f"snippets spans.jsonl --keywords mets --window 2 -o {output}")
    examples = clinrex.read_examples(output)
    values = [[each.text[span.start : span.end] for span in each.spans] for each in examples]
    assert values == [values for at in range(40) for values in ([str(at % 9 + 2)], [])]


def test_snippets_cut_no_span_and_count_those_left_out(run):
    Path("marked.txt").write_text("[far](a) x y [more than 4](a) METs\n", encoding="utf-8")
    assert (
        "near no keyword: 1"
        in run("snippets marked.txt --format markup --keywords mets --window 1 -o out.jsonl").err
    )
    (example,) = clinrex.read_examples("out.jsonl")
    assert (example.text, example.spans) == ("more than 4 METs", (clinrex.Span(0, 11, "a"),))
    assert ".jsonl" in run("snippets spans.jsonl --keywords mets -o out.csv", status=2).err


def test_snippets_keep_a_notes_class_or_typed_value_with_all_its_windows(run):
    run("snippets classes.jsonl --keywords mets --window 1 -o out.csv")
    assert [each.label for each in clinrex.read_examples("out.csv")] == ["current", "former"] * 20
    run("snippets typed.jsonl --value-column typed --keywords mets --window 1 -o few.csv")
    assert [each.typed for each in clinrex.read_examples("few.csv", value_column="typed")][:2] == ["2", "3"]
