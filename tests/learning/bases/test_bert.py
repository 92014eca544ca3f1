import json
import pickle
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

import clinrex
from clinrex.cli.main import main
from clinrex.errors import InputError

TINY = "google/bert_uncased_L-2_H-128_A-2"
PAIRS = [
    (f"{who} {what} {when}", label)
    for what, label in (("smokes cigarettes", "smoker"), ("never used any", "never"))
    for who in ("He", "She", "Patient", "Mother", "Father")
    for when in ("now", "here", "at home", "at work")
]
TEXTS, LABELS = map(list, zip(*PAIRS, strict=True))

needs_bert = pytest.mark.skipif(not find_spec("transformers"), reason="needs the bert extra")


@pytest.fixture(scope="module")
def model():
    return clinrex.Classifier(method="fallback", base="bert", encoder=TINY).fit(TEXTS, LABELS).model_


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    import transformers

    folder = tmp_path_factory.mktemp("encoder")
    transformers.AutoModel.from_pretrained(TINY).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(TINY).save_pretrained(folder)
    return folder


@pytest.fixture
def offline(monkeypatch):
    tried = []
    for owner, name in (socket, "getaddrinfo"), (socket.socket, "connect"):
        monkeypatch.setattr(owner, name, lambda *address, **_: tried.append(address) or 1 / 0)
    yield
    assert not tried


def fresh(model, **changes):
    """A copy that has not loaded its network, and remembers no text."""
    return replace(model, base=replace(model.base, **changes))


def watched(model, seen):
    """A fresh copy, and a list that gets `seen(ids)` each time that its network runs."""
    copy, runs = fresh(model), []
    copy.base.network.layers.register_forward_pre_hook(lambda _, inputs: runs.append(seen(*inputs)))
    return copy, runs


@needs_bert
def test_forty_texts_are_enough_to_learn_from(model):
    chances = model.base_proba(["Uncle smokes cigarettes", "Uncle never used any"])
    assert model.classes == ("never", "smoker")
    assert chances[0, 1] > 0.8 and chances[1, 0] > 0.8


@needs_bert
def test_a_rare_class_is_not_drowned_by_a_common_one():
    # Only 1 in 3 of those with a cough is ill, but nobody else is.
    pairs = [(f"bed {at} has a cough", "well" if at % 3 else "ill") for at in range(15)]
    pairs += [(f"bed {at} slept soundly", "well") for at in range(15, 60)]
    model = clinrex.Classifier(base="bert", encoder=TINY).fit(*zip(*pairs, strict=True)).model_
    chances = model.base_proba(["bed 70 has a cough", "bed 70 slept soundly"])
    assert [model.classes[at] for at in chances.argmax(axis=1)] == ["ill", "well"]


@needs_bert
@pytest.mark.parametrize(("texts", "steps"), [(40, 200), (1000, 4 * 800 // 8)])
def test_only_a_small_set_gets_more_than_four_epochs(monkeypatch, texts, steps):
    from clinrex.learning.bases import bert

    lengths = []
    monkeypatch.setattr(bert, "progress", lambda items, doing: lengths.append(len(items)) or items[:1])
    classifier = clinrex.Classifier(base="bert", encoder=TINY)
    classifier.fit([f"{TEXTS[at % 40]} {at}" for at in range(texts)], LABELS * (texts // 40))
    assert lengths[0] == steps


@needs_bert
@pytest.mark.parametrize("monte_carlo", [False, True])
def test_a_result_depends_on_neither_batch_nor_seed(model, monte_carlo):
    import torch

    texts = ["He smokes", "", "never \ud800", "She never used any at all, at home or at work"]
    together = fresh(model, monte_carlo=monte_carlo).base_proba(texts)
    torch.manual_seed(7)
    state, copy = torch.get_rng_state(), fresh(model, monte_carlo=monte_carlo)
    assert (together[::-1] == np.vstack([copy.base_proba([text]) for text in texts[::-1]])).all()
    assert torch.equal(state, torch.get_rng_state())


@needs_bert
def test_a_text_is_summed_on_one_thread_however_many_the_worker_has(model):
    import torch

    copy, threads = watched(model, lambda ids: torch.get_num_threads())
    usual = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        chances = copy.base_proba(TEXTS)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(usual)
    assert threads == [1] * len(TEXTS)
    assert (chances == model.base_proba(TEXTS)).all()


@needs_bert
def test_a_text_is_read_once_with_no_padding_and_only_near_keywords(model):
    copy, shapes = watched(replace(model, keywords=("smokes",), window=1), lambda ids: tuple(ids.shape))
    texts = ["At home he smokes cigarettes every day", "Nothing of note"]
    copy.predict(texts)
    copy.classify_many(texts)
    copy.explain(texts[0])
    assert shapes == [(1, len(["[CLS]", "he", "smoke", "##s", "cigarettes", "[SEP]"]))]


@needs_bert
def test_monte_carlo_dropout_is_asked_for_and_kept(model, tmp_path):
    (tmp_path / "notes.csv").write_text("text,label\n" + "".join(f"{text},{of}\n" for text, of in PAIRS))
    command = ["train", "classifier", str(tmp_path / "notes.csv"), "-o", str(tmp_path / "model.json")]
    assert main([*command, "--method", "fallback", "--base", "bert", "--encoder", TINY, "--monte-carlo"]) == 0
    sampled = clinrex.load(tmp_path / "model.json")
    assert sampled.base.files() == model.base.files()
    assert sampled.settings["monte_carlo"]
    assert 0 < np.abs(sampled.base_proba(TEXTS) - model.base_proba(TEXTS)).max() < 0.1


@needs_bert
def test_a_record_of_the_first_release_keeps_its_monte_carlo_dropout(model):
    record = {"notice": model.base.record()["notice"]}
    base = type(model.base).restore(record, model.base.files(), 2)
    assert base.monte_carlo and base.record() == record


@needs_bert
def test_a_model_is_shown_without_loading_pytorch(model, tmp_path):
    model.save(tmp_path / "model.json")
    script = "import sys, clinrex.cli.main as cli; cli.main(sys.argv[1:]); sys.exit('torch' in sys.modules)"
    shown = subprocess.run(
        [sys.executable, "-c", script, "show", tmp_path / "model.json"], capture_output=True, check=True
    )
    assert b"smoker" in shown.stdout


@needs_bert
def test_the_end_of_a_long_text_is_read(model):
    chances = model.base_proba(["and " * 600 + end * 50 for end in ("smokes cigarettes ", "never used any ")])
    assert chances[0, model.classes.index("smoker")] > chances[1, model.classes.index("smoker")]


@needs_bert
def test_a_saved_model_loads_offline_and_says_that_it_is_not_private(model, offline, tmp_path):
    model.save(tmp_path / "model.json")
    stored = json.loads((tmp_path / "model.json").read_bytes())["base"]
    assert stored["keeps_privacy_floor"] is False
    assert set(stored["files"]) == {"config.json", "tokenizer.json", "model.safetensors"}
    for copy in clinrex.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert (copy.base_proba(TEXTS[:3]) == model.base_proba(TEXTS[:3])).all()


def restored(model, **settings):
    files = dict(model.base.files())
    files["config.json"] = json.dumps(json.loads(files["config.json"]) | settings).encode()
    return type(model.base).restore(model.base.record(), files, 2)


@needs_bert
def test_stored_settings_cannot_name_code(model, offline):
    base = restored(model, attn_implementation="example/kernel", auto_map={"AutoConfig": "example.Config"})
    assert base.network.layers.config._attn_implementation in ("sdpa", "eager")


@needs_bert
@pytest.mark.parametrize(
    "settings",
    [{"model_type": "none"}, {"num_hidden_layers": 3}, {"hidden_size": 64}, {"id2label": {"0": "only"}}],
)
def test_settings_that_do_not_fit_the_weights_are_refused(model, settings):
    with pytest.raises(InputError, match="damaged"):
        replace(model, base=restored(model, **settings)).predict(TEXTS)


@needs_bert
def test_a_local_encoder_trains_offline_under_the_scorecard(folder, offline):
    model = clinrex.Classifier(base="bert", encoder=folder).fit(TEXTS, LABELS).model_
    assert model.predict(TEXTS).tolist() == LABELS
    assert folder.name.encode() not in model.base.files()["config.json"]


@needs_bert
@pytest.mark.parametrize("lost", ["config.json", "*.safetensors", "[tv]o*"])
def test_a_folder_with_a_part_missing_gets_advice(folder, offline, tmp_path, lost):
    shutil.copytree(folder, tmp_path / "encoder", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(InputError, match="--encoder"):
        clinrex.Classifier(base="bert", encoder=tmp_path / "encoder").fit(TEXTS, LABELS)


def test_without_the_extra_the_error_says_how_to_install_it():
    script = (
        "import sys, clinrex; sys.modules['transformers'] = sys.modules['safetensors'] = None; "
        "clinrex.Classifier(base='bert').fit(['a', 'b'], ['a', 'b'])"
    )
    assert (
        b'pip install "clinrex[bert]"'
        in subprocess.run([sys.executable, "-c", script], capture_output=True).stderr
    )
