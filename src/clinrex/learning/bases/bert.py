"""Fine-tunes a transformer encoder. A small set gets more epochs and a higher rate than the paper's."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil
from typing import Any

import numpy as np

from clinrex.arrays import Array
from clinrex.errors import InputError
from clinrex.learning.training_set import ClassExamples, TrainedBase
from clinrex.models.bases.bert import BertBase
from clinrex.models.bases.network import DEVICE, as_files, on_device, quietly, seeded, stretches
from clinrex.progress import progress

DEFAULT_ENCODER = "google-bert/bert-base-multilingual-cased"
EPOCHS, BATCH, LEARNING_RATE, DROPOUT = 4, 8, 2e-5, 0.2
LEAST_STEPS, HIGHEST_RATE = 200, 1e-4
"""The shortest run, and its learning rate. The rate falls with longer runs, down to the paper's."""
WARM_UP = 0.1
"""The share of the steps over which the rate rises from 0. Over the rest it falls to 0."""
MOST_TOKENS = 512


def train(notes: ClassExamples, encoder: str | None, monte_carlo: bool) -> TrainedBase:
    """Fine-tune once, on all but the validation split, which then gives the held-out probabilities."""
    validation = (notes.folds == 0) & notes.folds.any()
    with seeded():
        layers, tokeniser = _pretrained(str(encoder or DEFAULT_ENCODER), len(notes.classes))
        examples = [
            (ids, int(notes.labels[at]))
            for at in np.flatnonzero(~validation)
            for ids in stretches(tokeniser, notes.texts[at])
        ]
        _fine_tune(layers, examples)
    base = BertBase(as_files(layers, tokeniser), monte_carlo)
    held_out = np.full((len(notes.labels), len(notes.classes)), np.nan)
    for at in progress(np.flatnonzero(validation), "Validating BERT"):
        held_out[at] = base.network.chances([notes.texts[at]])[0]
    return TrainedBase(base, held_out)


def _pretrained(encoder: str, classes: int) -> tuple[Any, Any]:
    # Not imported at the top, so that `network` is the first to miss the extra, and says how to install it.
    from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

    try:
        with quietly():
            config = AutoConfig.from_pretrained(encoder, trust_remote_code=False)
            rates = [
                name
                for name, rate in config.to_dict().items()
                if "dropout" in name and isinstance(rate, float)
            ]
            config.update(dict.fromkeys(rates, DROPOUT) | {"num_labels": classes, "problem_type": None})
            published = AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
            tokeniser = published.backend_tokenizer
            layers = AutoModelForSequenceClassification.from_pretrained(
                encoder, config=config, ignore_mismatched_sizes=True, trust_remote_code=False
            )
    except (OSError, ValueError, AttributeError, RuntimeError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"--encoder {encoder}: cannot be loaded ({cause}). Give a model's name on the Hugging Face hub "
            "or, with no network, a folder with its config.json, tokenizer and weights."
        ) from None
    # For a folder with no tokenizer, Transformers makes an empty one, to which every word is unknown.
    if tokeniser.get_vocab_size() <= len(published.all_special_ids):
        raise InputError(f"--encoder {encoder}: it has no tokenizer. Add its tokenizer.json or vocab.txt.")
    tokeniser.no_padding()
    # RoBERTa and its kin keep their first two positions for padding.
    positions = getattr(config, "max_position_embeddings", MOST_TOKENS) - 2
    tokeniser.enable_truncation(min(published.model_max_length, positions, MOST_TOKENS))
    return on_device(layers.float()).train(), tokeniser


def _fine_tune(layers: Any, examples: Sequence[tuple[list[int], int]]) -> None:
    import torch
    from transformers import get_linear_schedule_with_warmup

    rows, labels = [torch.tensor(ids) for ids, _ in examples], torch.tensor([label for _, label in examples])
    # As in the other bases, every class weighs the same in all.
    weights = len(labels) / len(labels.unique()) / labels.bincount()[labels]
    steps = max(EPOCHS * ceil(len(rows) / BATCH), LEAST_STEPS)
    # Rows of the word table that changed would list the notes' words. Leaving it also halves Adam's work.
    layers.get_input_embeddings().requires_grad_(False)
    tuned = [each for each in layers.parameters() if each.requires_grad]
    adam = torch.optim.Adam(tuned, max(HIGHEST_RATE * LEAST_STEPS / steps, LEARNING_RATE), fused=True)
    schedule = get_linear_schedule_with_warmup(adam, round(WARM_UP * steps), steps)
    batches = list(islice(_batches(np.array([len(row) for row in rows])), steps))
    for batch in progress(batches, "Fine-tuning BERT"):
        ids = torch.nn.utils.rnn.pad_sequence([rows[at] for at in batch], True, -1).to(DEVICE)
        mask = ids >= 0
        logits = layers(ids.where(mask, layers.config.pad_token_id or 0), attention_mask=mask.long()).logits
        losses = torch.nn.functional.cross_entropy(logits.cpu(), labels[batch], reduction="none")
        (losses @ weights[batch] / BATCH).backward()
        torch.nn.utils.clip_grad_norm_(tuned, 1.0)
        adam.step()
        schedule.step()
        adam.zero_grad()


def _batches(lengths: Array) -> Iterator[Array]:
    """Epoch after epoch of batches, in random order. Rows of a batch are of like length, to save padding."""
    random = np.random.RandomState(0)
    while True:
        order = np.argsort(lengths * random.uniform(1, 1.5, len(lengths)))
        for start in random.permutation(np.arange(0, len(order), BATCH)):
            yield order[start : start + BATCH]
