"""Runs a transformer with PyTorch, and turns one into plain files and back."""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import lru_cache, partial
from typing import Any

import numpy as np

from clinrex.arrays import Array
from clinrex.errors import InputError

try:
    import safetensors.torch
    import torch
    import transformers
    from tokenizers import Tokenizer
except ImportError:
    raise InputError(
        'a BERT base model needs PyTorch and Transformers. Install them with: pip install "clinrex[bert]"'
    ) from None

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
MONTE_CARLO_PASSES = 10

_REMEMBERED_TEXTS = 10_000
# PyTorch's seed, its number of threads, and Transformers' state while it loads belong to the whole process.
_SEEDING, _ONE_CALLER = threading.Lock(), threading.Lock()


class Network:
    """A stored transformer, ready to read. It remembers its last answers, as notes are often copied."""

    def __init__(self, files: Mapping[str, bytes], monte_carlo: bool) -> None:
        try:
            with _ONE_CALLER:
                self.layers, tokeniser = _restored(files)
        except Exception:  # The three libraries that read these files each raise their own.
            raise InputError(
                "a BERT base model (the .base file beside the model) is damaged, or needs a newer "
                "Transformers. Upgrade that, or train again."
            ) from None
        on_device(self.layers).train(monte_carlo)
        passes = MONTE_CARLO_PASSES if monte_carlo else 1
        self._chances = lru_cache(_REMEMBERED_TEXTS)(partial(_chances, self.layers, tokeniser, passes))

    def chances(self, texts: Sequence[str]) -> Array:
        """A row for each text. Each is run alone and on one thread, as sums differ with batch and threads."""
        with _single_threads() as pool:
            return np.array(list(pool.map(self._chances, texts)))


def _chances(layers: Any, tokeniser: Tokenizer, passes: int, text: str) -> Array:
    """The mean over the passes and, by their length, over the stretches of a long text."""
    read = stretches(tokeniser, text)
    with seeded() if layers.training else nullcontext(), torch.inference_mode():
        logits = [layers(torch.tensor([ids] * passes, device=DEVICE)).logits for ids in read]
        means = torch.stack(logits).double().softmax(dim=2).mean(dim=1).cpu().numpy()
    return np.average(means, axis=0, weights=list(map(len, read)))


def stretches(tokeniser: Tokenizer, text: str) -> list[list[int]]:
    """The whole text, as rows of token ids that are each short enough for the network."""
    first = tokeniser.encode(text.encode(errors="replace").decode())
    return [each.ids for each in (first, *first.overflowing)]


def on_device(layers: Any) -> Any:
    """On a CPU, products go through oneDNN, which is twice as fast on AMD's as PyTorch's default."""
    if DEVICE == "cpu" and torch.backends.mkldnn.is_available():
        for layer in layers.modules():
            if type(layer) is torch.nn.Linear:
                layer.register_forward_pre_hook(lambda _, inputs: inputs[0].to_mkldnn())
                layer.register_forward_hook(lambda _, inputs, output: output.to_dense())
    return layers.to(DEVICE)


def as_files(layers: Any, tokeniser: Tokenizer) -> dict[str, bytes]:
    weights = {name: each.cpu().contiguous() for name, each in layers.state_dict().items()}
    return {
        "config.json": json.dumps(_inert(layers.config.to_dict()), sort_keys=True).encode(),
        "tokenizer.json": tokeniser.to_str().encode(),
        "model.safetensors": safetensors.torch.save(weights),
    }


def _restored(files: Mapping[str, bytes]) -> tuple[Any, Tokenizer]:
    """Built from the stored bytes alone, by a class that Transformers itself holds."""
    config = transformers.AutoConfig.for_model(**_inert(json.loads(files["config.json"])))
    kind: Any = transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING[type(config)]
    weights = safetensors.torch.load(files["model.safetensors"])
    with quietly():
        layers, report = kind.from_pretrained(
            None, config=config, state_dict=weights, output_loading_info=True
        )
    if report["missing_keys"]:
        raise ValueError("weights are missing")
    return layers, Tokenizer.from_buffer(files["tokenizer.json"])


def _inert(config: Mapping[str, Any]) -> dict[str, Any]:
    """A network's settings without those that name a path, or code to fetch or run."""
    return {
        name: _inert(value) if isinstance(value, dict) else value
        for name, value in config.items()
        if not any(part in str(name) for part in ("_path", "implementation", "auto_map", "quantization"))
        and not str(name).startswith("_")
    }


@contextmanager
def _single_threads() -> Iterator[Executor]:
    """PyTorch's threads as a pool, in which none splits its work further."""
    with _ONE_CALLER:
        threads = torch.get_num_threads()
        try:
            with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
                yield pool
        finally:
            torch.set_num_threads(threads)


@contextmanager
def seeded() -> Iterator[None]:
    """Fix PyTorch's random numbers for a block, and leave the caller's as they were."""
    with _SEEDING, torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(0)
        yield


@contextmanager
def quietly() -> Iterator[None]:
    """Without Transformers' progress bars, and its warning that a new network needs training."""
    logging = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
