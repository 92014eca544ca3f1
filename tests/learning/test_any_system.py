"""The same labels give the same file on systems that round differently."""

import sys

import numpy as np
import pytest

from clinrex import Classifier, Extractor, demo

TRAININGS = {
    "card": lambda: Extractor("mets").fit(demo.mets(60)),
    "many rules": lambda: Extractor("mets", max_rules=150).fit(demo.mets(60)),
    "wordings": lambda: Classifier(demo.KEYWORDS["smoking"], base="none", max_rules=40).fit(demo.smoking(80)),
    "cut points": lambda: Classifier(base="none").fit(demo.obesity_type(80)),
}


def rounding_otherwise(function, random):
    """Now and then its result is off by the last bit, as that of another C library is."""
    return lambda numbers: (
        function(numbers) * (1 + random.choice([0, 0, 2**-52, -(2**-53)], np.shape(numbers)))
    )


@pytest.mark.parametrize("train", TRAININGS.values(), ids=TRAININGS)
def test_the_last_bit_of_exp_and_log_changes_nothing(train, monkeypatch):
    usual = train().model_.tag
    for seed in range(2):
        with monkeypatch.context() as patch:
            for name in ("exp", "log"):
                patch.setattr(np, name, rounding_otherwise(getattr(np, name), np.random.RandomState(seed)))
            assert train().model_.tag == usual


def test_a_base_model_is_saved_alike_on_windows(tmp_path, monkeypatch):
    classifier = Classifier(demo.KEYWORDS["smoking"], base="nb").fit(demo.smoking(40))
    for platform in ("linux", "win32"):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            classifier.save(tmp_path / platform)
    assert (tmp_path / "linux.base").read_bytes() == (tmp_path / "win32.base").read_bytes()
