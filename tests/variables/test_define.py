"""A variable from one line, and a ready-made one wherever a model goes."""

import csv
import runpy
import subprocess
import sys

import pytest

import clinrex
from clinrex import InputError
from clinrex.cli.main import main

DEFINED = {
    "chloride": {"keywords": "chloride,cl", "unit": "mmol/L", "range": (60, 150)},
    "calcium": {"keywords": "calcium", "unit": "mg/dL", "range": (4, 18), "look_alikes": "ionized"},
    "albumin": {"keywords": "albumin", "unit": "g/dL", "range": (0.5, 7)},
    "blood loss": {"keywords": "blood loss,ebl", "unit": "mL", "range": (0, 20_000)},
    "weight loss": {"keywords": "weight loss", "unit": "kg"},
    "tourniquet": {"keywords": "tourniquet time", "unit": "min", "range": (1, 300)},
    "stay": {"keywords": "length of stay"},
    "gestation": {
        "keywords": "gestational age,gestation,pregnancy,pregnant",
        "unit": "weeks",
        "range": (4, 45),
    },
    "cuff": {"keywords": "cuff", "unit": "min"},
    "menarche": {"keywords": "menarche", "unit": "years"},
    "dose": {"keywords": "metformin", "unit": "mg"},
    "packs": {"keywords": "pack-years,pack-year,pack years", "unit": "none"},
    "steps": {"keywords": "steps", "unit": "steps"},
    "moca": {"keywords": "moca", "unit": "none", "range": (0, 30)},
    "killip": {"keywords": "killip", "range": (1, 4)},
    "excess": {"keywords": "base excess", "unit": "mmol/L", "range": (-35, 30)},
}


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("chloride", "Na 138, Cl 101 mEq/L, CO2 24", [101]),
        ("chloride", "Potassium chloride 20 mEq daily.", []),
        ("chloride", "Chloride 96 L", [96]),
        ("calcium", "Calcium 2.4 mmol/L, and then 2.2.", [9.619, 8.817]),
        ("calcium", "Calcium 600 twice a day. Calcium 500 mg. Calcium IV.", []),
        ("calcium", "Ionized calcium 4.6 mg/dL.", []),
        ("calcium", "Calcium 94.", [None]),
        ("calcium", "Calcium was checked by the clinic in suite 410.", []),
        ("albumin", "Albumin 34.", [3.4]),
        ("blood loss", "ESTIMATED BLOOD LOSS: 250 cc.", [250]),
        ("blood loss", "Blood loss was about 1.5 L.", [1500]),
        ("weight loss", "She reports a 22 lb weight loss over 3 months.", [9.979]),
        ("tourniquet", "Tourniquet time: 1 hour 12 minutes.", [72]),
        ("tourniquet", "Tourniquet time was 45 minutes, after 2 hours of traction.", [45]),
        ("tourniquet", "TOURNIQUET TIME: Right leg was 48 minutes.", [48]),
        ("tourniquet", "Tourniquet time: none. Anaesthesia was 48 minutes.", []),
        ("tourniquet", "Tourniquet time 40 minutes on the right and 35 minutes on the left.", [40, 35]),
        ("cuff", "The cuff went to 200 mmHg and stayed up for 12 minutes.", [12]),
        ("gestation", "We discussed that most twins deliver before 37 weeks' gestation.", []),
        ("stay", "Length of stay was 6 days.", [6]),
        ("gestation", "Gestational age 32 weeks 4 days.", [32.571429]),
        ("gestation", "Born at 38 weeks gestation.", [38]),
        ("gestation", "Gestational age: 29w3d, by dates.", [29.428571]),
        ("gestation", "Admitted at 30 weeks of gestation after 5 weeks of bleeding.", [30]),
        ("gestation", "Seen at 12 weeks' gestation, then at 20 weeks' gestation.", [12, 20]),
        ("gestation", "Twin, 31 weeks gestation, currently 6 weeks old.", [31]),
        ("gestation", "Her only pregnancy was at age 19.", []),
        ("gestation", "A 33-year-old pregnant teacher.", []),
        ("gestation", "Pregnancy at 28+3/7.", [28.428571]),
        ("cuff", "The cuff stayed at 200 mmHg for a total of 12 minutes.", [12]),
        ("menarche", "Menarche at age 13.", [13]),
        ("dose", "Metformin 1 g twice daily for 3 months.", [1000]),
        ("packs", "A 30 pack-year history, and 2 packs a day.", [30]),
        ("steps", "Walked 4200 steps.", [4200]),
        ("moca", "MoCA 24/30 on 3/4/2021.", [24]),
        ("killip", "Killip class III.", [3]),
        ("excess", "Base excess -6.5 mEq/L.", [-6.5]),
    ],
)
def test_one_line_is_enough(name, text, wanted):
    assert [value.standard_value for value in clinrex.define(name, **DEFINED[name]).extract(text)] == wanted


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"unit": "mg/dk"}, "nearest known: .*mg/dL"),
        ({"unit": "mmmol/L"}, "nearest known: mmol/L"),
        ({"unit": "mgdl"}, "nearest known: mg/dL"),
        ({"range": "5-10"}, "LOW..HIGH"),
        ({"range": (10, 5)}, "low end first"),
        ({"range": (0, float("nan"))}, "LOW..HIGH"),
        ({"unit": "kg", "site_unit": "cm"}, "cm cannot be converted to kg"),
        ({"unit": "ng/mL", "site_unit": "pmol/L"}, "molar mass"),
        ({"site_unit": "kg"}, "no unit to convert to"),
        ({"unit": "mg/dL", "molar_mass": 0}, "above 0"),
        ({"keywords": " , "}, "needs keywords"),
        ({"molarmass": 3}, "Did you mean molar_mass"),
        ({"allow": ["a dates"]}, "cannot have 'a dates'"),
    ],
)
def test_a_bad_declaration_says_what_to_mend(options, said):
    with pytest.raises(InputError, match=said):
        clinrex.define("x", **{"keywords": "x"} | options)


def test_a_variable_is_the_same_when_saved_or_exported(tmp_path):
    model, note = clinrex.load("hba1c in mmol/mol"), "HbA1c 7%, then HbA1c 48."
    model.save(tmp_path / "hba1c.json")
    model.export(tmp_path / "module.py")
    again = clinrex.load(tmp_path / "hba1c.json")
    assert (again.tag, {rule.origin for rule in again.rules}) == (model.tag, {"defined"})
    assert again.extract(note) == model.extract(note)
    rows = runpy.run_path(tmp_path / "module.py")["extract"](note)
    assert [(row["standard_value"], row["standard_unit"]) for row in rows] == [
        (53, "mmol/mol"),
        (48, "mmol/mol"),
    ]


def test_commands_take_names_units_and_declarations(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.csv").write_text(
        "id,text\na,Wt 150. Ferritin 80. Urate 6 mg/dL\nb,Wt 900 kg. Creatinine 12\n"
    )
    (tmp_path / "urate.toml").write_text('keywords = ["urate"]\nunit = "umol/L"\n')
    assert main(["define", "ferritin", "--keywords", "ferritin", "--unit", "ng/mL", "-o", "f.json"]) == 0
    models = ["Weight assuming lb", "f.json in ug/L", "urate.toml", "creatinine"]
    assert main(["apply", "notes.csv", *(f"-m{each}" for each in models), "-o", "out.csv"]) == 0
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [
        (row["standard_value"] and float(row["standard_value"]), row["standard_unit"]) for row in rows
    ] == [*[(68.04, "kg"), (80, "ug/L"), (356.91, "umol/L"), ("", ""), ("", "")]]
    said = capsys.readouterr().err
    assert "1 value outside the plausible range, so with no standard value: note b at 3-9" in said
    assert "1 value with no standard value, as the unit cannot be told" in said


def test_editing_a_ready_made_variable_needs_a_file_to_write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["edit", "mets", "--range", "1..99"]) == 2
    assert main(["edit", "mets", "--range", "1..99", "-o", "wide.json"]) == 0
    note = "METs at the end of the long test were 85."
    assert [
        [value.standard_value for value in clinrex.load(each).extract(note)] for each in ("mets", "wide.json")
    ] == [[], [85]]


def test_a_file_with_a_variables_name_is_used_with_a_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    clinrex.define("mine", "mine").save("weight")
    assert clinrex.load("./weight").labels == ("mine",)
    assert not caplog.text
    assert clinrex.load("weight").labels == ("mine",)
    assert "in place of the ready-made variable" in caplog.text


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("wieght", "variables: weight"),
        ("A1c in %", "variables: hba1c"),
        ("mets in kg", "no unit to convert from"),
    ],
)
def test_an_unknown_name_leads_to_a_known_one(name, said):
    with pytest.raises(InputError, match=said):
        clinrex.load(name)


def test_a_variable_loads_without_the_learners():
    script = "import sys, clinrex; clinrex.load('weight'); assert 'clinrex.learning' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("text", "weeks"),
    [
        ("Seen at 36+3 weeks gestation.", 36.43),
        ("In labour at 37 and 5/7 weeks gestation.", 37.71),
        ("Gestational age 29 1/7 wks.", 29.14),
        ("Born at 31 weeks' gestation.", 31),
    ],
)
def test_weeks_and_their_days_are_one_value(text, weeks):
    (value,) = clinrex.define("gestation", keywords="gestation,gestational age", unit="weeks").extract(text)
    assert round(value.standard_value, 2) == weeks
