"""Results of urine and other fluids are left, unless a keyword asks for them. The texts are synthetic."""

import pytest

import clinrex

GLUCOSE = clinrex.define("glucose", keywords="glucose,glucosa", unit="mg/dL")


@pytest.mark.parametrize(
    ("text", "of_blood"),
    [
        ("Urine glucose 300, serum glucose 180.", [180]),
        ("Glucose in the CSF was 41.", []),
        ("Pleural fluid analysis revealed: pH 7.2, protein 4.1 g/dL and glucose 38 mg/dL.", []),
        ("Lumbar puncture showed 12 cells; protein 80; glucose 44. Glucose was 150 the next day.", [150]),
        ("CSF studies showed a glucose of 30, with a plasma glucose of 110.", [110]),
        ("CSF:\nProtein 55\nGlucose 48", []),
        ("El LCR mostró 90 células, glucosa 35 mg/dl y proteínas 120 mg/dl.", []),
        ("Spinal tap (3/4/21) showed protein 90 and glucose 33.", []),
        ("Thoracentesis on 3/4 revealed a glucose of 52.", []),
        ("The pleural fluid was turbid. Glucose 28, protein 5.1.", []),
        ("URINE Blood-NEG Nitrite-NEG Protein-30 Glucose-100", []),
        ("Urinalysis was negative. Glucose 97.", [97]),
        ("Urinalysis was negative. Sodium 139, glucose 97, protein 7.", [97]),
        ("Urinalysis was negative, glucose 97.", [97]),
        ("Urinalysis: normal, glucose 97.", [97]),
        ("She has a urinary tract infection with a glucose of 310.", [310]),
        ("Urine output was poor, with glucose 205.", [205]),
        ("UA showed ketones, and her glucose was 420.", [420]),
    ],
)
def test_only_results_of_blood_are_taken(text, of_blood):
    assert [value.value for value in GLUCOSE.extract(text)] == of_blood


@pytest.mark.parametrize(
    ("keyword", "text"),
    [("urine sodium", "Urine sodium 15 mmol/L."), ("natriuria", "Orina: natriuria 15 mmol/L.")],
)
def test_a_keyword_can_ask_for_another_specimen(keyword, text):
    assert [value.value for value in clinrex.define("x", keyword, "mmol/L").extract(text)] == [15]


def test_what_is_no_concentration_has_no_specimen():
    pressure = clinrex.define("opening", "opening pressure", "cmH2O")
    assert [value.value for value in pressure.extract("Lumbar puncture: opening pressure 31.")] == [31]


def test_labels_can_ask_for_another_specimen():
    texts = [f"Urinalysis: protein {10 + at}, no casts." for at in range(30)]
    examples = [clinrex.Example(text, (clinrex.Span(20, 22, "protein"),)) for text in texts]
    model = clinrex.Extractor(keywords=["protein"]).fit(examples).model_
    assert [value.text for value in model.extract("Urinalysis: protein 75.")] == ["75"]
