"""Conversions agree with published factors, and a unit is read however laboratories write it."""

import re

import pytest

import clinrex

# One of the conventional unit, in the SI unit, as the tables of clinical SI units give it.
PUBLISHED = [
    ("ammonia", "µg/dL", 0.587, "µmol/L"),
    ("bilirubin", "mg/dL", 17.1, "µmol/L"),
    ("calcium", "mg/dL", 0.2495, "mmol/L"),
    ("calcium", "mEq/L", 0.5, "mmol/L"),
    ("chloride", "mEq/L", 1, "mmol/L"),
    ("cholesterol", "mg/dL", 0.02586, "mmol/L"),
    ("cortisol", "µg/dL", 27.59, "nmol/L"),
    ("creatinine", "mg/dL", 88.4, "µmol/L"),
    ("glucose", "mg/dL", 0.05551, "mmol/L"),
    ("iron", "µg/dL", 0.179, "µmol/L"),
    ("lactate", "mg/dL", 0.111, "mmol/L"),
    ("magnesium", "mg/dL", 0.4114, "mmol/L"),
    ("phosphorus", "mg/dL", 0.3229, "mmol/L"),
    ("testosterone", "ng/dL", 0.03467, "nmol/L"),
    ("urea", "mg/dL", 0.1665, "mmol/L"),
    ("uric acid", "mg/dL", 59.48, "µmol/L"),
]


@pytest.mark.parametrize(("substance", "written", "factor", "unit"), PUBLISHED)
def test_a_known_substance_converts_by_its_published_factor(substance, written, factor, unit):
    (value,) = clinrex.define("x", substance, unit).extract(f"{substance} 10 {written}")
    assert value.standard_value == pytest.approx(10 * factor, rel=1e-3)


# IUPAC's conventional atomic weights.
ATOMS = {"H": 1.008, "Li": 6.94, "C": 12.011, "N": 14.007, "O": 15.999, "Na": 22.99, "Cl": 35.45, "K": 39.098}


@pytest.mark.parametrize(
    ("ion", "formula"),
    [("sodium", "Na"), ("potassium", "K"), ("chloride", "Cl"), ("lithium", "Li"), ("bicarbonate", "HCO3")],
)
def test_an_ion_with_no_published_factor_converts_by_its_formula(ion, formula):
    mass = sum(ATOMS[atom] * int(count or 1) for atom, count in re.findall(r"([A-Z][a-z]?)(\d*)", formula))
    (value,) = clinrex.define("x", ion, "mmol/L").extract(f"{ion} 100 mg/L")
    assert value.standard_value == pytest.approx(100 / mass, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "factor"),
    [("bun", 0.357), ("haemoglobin", 0.6206), ("hdl", 0.02586), ("ldl", 0.02586), ("triglycerides", 0.01129)],
)
def test_a_variable_converts_by_its_published_factor(name, factor):
    written = "g/dL" if name == "haemoglobin" else "mg/dL"
    (value,) = clinrex.load(name, unit="mmol/L").extract(f"{name} 20 {written}")
    assert value.standard_value == pytest.approx(20 * factor, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "text", "standard"),
    [
        ("sodium", "Na (H) 149 mM", 149),
        ("sodium", "Sodium (03/14/2021): 133", 133),
        ("haemoglobin", "Hb (L) 88", 8.8),
        ("bilirubin", "Bilirubin 34.2 uM", 2),
        ("platelets", "Platelets 120 x 10 9/L", 120),
        ("bmi", "BMI 29.3 kg/(m^2)", 29.3),
        ("weight", "Weight (03/14/2021): 80", None),
        ("height", "He walked 30 m 2 times. Height 1 m 80 cm.", 180),
    ],
)
def test_a_unit_is_read_as_it_was_meant(name, text, standard):
    assert [value.standard_value for value in clinrex.load(name).extract(text)] == [standard]


def test_the_usual_range_settles_a_bare_number_in_any_unit_and_after_saving(tmp_path):
    clinrex.load("glucose", unit="mmol/L").save(tmp_path / "glucose_si.json")
    values = clinrex.load(tmp_path / "glucose_si.json").extract("Glucose 90. Glucose 6. Glucose 30.")
    assert [value.standard_value for value in values] == [4.996, 6, None]
    assert values[0].caveat == "unit inferred: mg/dL, the only usual one"


def test_the_card_gives_the_ends_of_the_range_as_they_were_declared():
    assert "over 400)" in " ".join(str(clinrex.define("x", "level", "mg/dL", (5, 400))).split())
