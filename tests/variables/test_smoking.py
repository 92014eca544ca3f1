"""The ready-made classifier `smoking`."""

import runpy

import pytest

import clinrex
from clinrex import Classifier, InputError
from clinrex.cli.main import main
from clinrex.variables.catalogue import variable_file
from clinrex.variables.declaration import read_declaration

CASES = read_declaration(variable_file("smoking")).cases


def labels_of(model, texts):
    return [each.label for each in model.classify_many(list(texts))]


def test_it_passes_its_own_cases_and_so_does_its_exported_module(tmp_path):
    model = clinrex.load("smoking")
    model.export(tmp_path / "smoking.py")
    classify = runpy.run_path(tmp_path / "smoking.py")["classify"]
    assert dict(zip(CASES, labels_of(model, CASES), strict=True)) == CASES
    assert {text: classify(text)["label"] for text in CASES} == CASES


def test_it_is_listed_and_shown(capsys):
    main(["variables"])
    assert "smoking" in capsys.readouterr().out
    main(["variables", "smoking"])
    assert "US Core" in " ".join(capsys.readouterr().out.split())
    main(["show", "smoking"])
    assert "former" in capsys.readouterr().out


def test_a_few_labels_leave_it_as_good_though_they_lack_a_class(tmp_path):
    rows = [f'"{text}",{label}' for text, label in CASES.items() if label in ("current", "never")]
    (tmp_path / "few.csv").write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    main(
        [
            "train",
            "classifier",
            str(tmp_path / "few.csv"),
            "--from",
            "smoking",
            "-o",
            str(tmp_path / "m.json"),
        ]
    )
    assert labels_of(clinrex.load(tmp_path / "m.json"), CASES) == list(CASES.values())


def test_more_labels_teach_it_a_site_s_wording():
    own = {f"Visit {at}. Tobacco code XQ.": "former" for at in range(15)}
    others = {f"Visit {at}. {text}": label for at in range(3) for text, label in CASES.items()}
    card = clinrex.load("smoking")
    adapted = Classifier(start=card).fit(list(own | others), list((own | others).values()))
    notes = ["Tobacco code XQ", "She smokes daily", "He denies tobacco"]
    assert labels_of(card, notes)[0] != "former"
    assert labels_of(adapted, notes) == ["former", "current", "never"]


def test_a_classifier_starts_from_a_model_its_file_or_its_name(tmp_path):
    card = clinrex.load("smoking")
    card.save(path := tmp_path / "smoking.json")
    first, *others = (
        Classifier(start=start).fit(list(CASES), list(CASES.values())).model_
        for start in (card, path, "smoking")
    )
    assert others == [first, first]
    assert first.keywords == card.keywords
    with pytest.raises(clinrex.InputError, match="must be a trained classifier"):
        Classifier(start="lvef").fit(list(CASES), list(CASES.values()))


def test_a_declaration_whose_default_is_no_class_is_refused(tmp_path):
    (tmp_path / "v.toml").write_text(
        'keywords = "x"\notherwise = { class = "c" }\n[classes.a]\n[classes.b]', encoding="utf-8"
    )
    with pytest.raises(InputError, match="must name one of them"):
        clinrex.load(tmp_path / "v.toml")


def test_a_declared_classifier_passes_over_its_look_alikes_and_says_so_once(tmp_path, capsys):
    (path := tmp_path / "diabetes.toml").write_text(
        """
        keywords = "diabetes"
        look_alikes = ["diabetes insipidus", "gestational diabetes"]
        otherwise = { class = "unknown" }
        classes.yes.rules = [{ points = 9, when = "mentions diabetes & it is not negated | past" }]
        classes.no.rules = [{ points = 9, when = "mentions diabetes & it is negated" }]
        classes.once.rules = [{ points = 9, when = "mentions diabetes & it is past" }]
        classes.unknown = {}
        """,
        encoding="utf-8",
    )
    notes = {
        "Has diabetes insipidus.": "unknown",
        "Seen today.\n  Gestational diabetes: no": "unknown",
        "No diabetes insipidus. She has diabetes.": "yes",
        "Gestational diabetes and then type 2 diabetes.": "yes",
    }
    assert labels_of(clinrex.load(path), notes) == list(notes.values())
    main(["edit", str(path), "--label", "yes", "--add", "mentions dm", "-o", str(tmp_path / "m.json")])
    capsys.readouterr()
    main(["show", str(tmp_path / "m.json")])
    card = " ".join(capsys.readouterr().out.split())
    assert 'passes over words that are part of "diabetes insipidus" or "gestational diabetes"' in card
    assert card.replace(" dm ", " ").count("even if that is part of") == 1  # Its example stands beside it.


def test_an_extractor_s_rule_can_pass_over_a_phrase(tmp_path):
    rule = "preceded by weight {up to 4 words} & is {number} mm & not part of {number} mm hg"
    main(["edit", "weight", "--add", rule, "-o", str(tmp_path / "m.json")])
    model = clinrex.load(tmp_path / "m.json")
    assert [each.text for each in model.extract("Weight of a 4 mm stone.")] == ["4 mm"]
    assert model.extract("Weight of a 4 mm Hg column.") == []
