"""Which texts a model would learn most from: where it is in doubt, in common but unlabelled wordings."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from clinrex.arrays import Array, ranges
from clinrex.garbage import collected_seldom
from clinrex.matching.parts import BatchPart
from clinrex.matching.tokens import Tokens, Vocabulary, scan
from clinrex.matching.windows import documents_of, keyword_hits
from clinrex.models.extractor import ExtractorModel
from clinrex.models.store import TrainedModel
from clinrex.runtime.choose import POINTS_PER_LOGIT
from clinrex.text.document import Document
from clinrex.text.records import Example

_REACH = 3
"""Doubt about a token is doubt about the wording this far either side."""
_FADING = 0.5
"""What a wording is still worth after each labelled text that has it."""
_LEAST_DOUBT = 0.01
"""Left at each keyword or, without any, each number: a model can be sure and wrong."""
_HOPELESS = 7 * POINTS_PER_LOGIT
"""A candidate this far short of the threshold has odds under a thousandth, and adds no doubt."""


@collected_seldom()
def most_useful(
    model: TrainedModel | None,
    keywords: tuple[str, ...],
    texts: Sequence[Example],
    sizes: Sequence[int],
    labelled: Sequence[Example],
    count: int,
) -> list[int]:
    """The positions of the `count` texts to label next, best first. `sizes` says how common each is.

    A wording is worth more the more doubt there is about it in all the texts. Each text is worth its own
    doubt about its wordings, times their worth; choosing it fades them, which keeps a round varied.
    """
    documents = documents_of([*texts, *labelled])
    tokens = scan([each.own_text for each in documents], Vocabulary())
    text_at = tokens.text_of_token()
    numbers = np.array([word[:1].isdecimal() for word in tokens.vocabulary.words])[tokens.ids]
    cues = np.zeros(len(tokens))
    cues[keyword_hits(tokens, keywords)[0] if keywords else numbers] = 1
    if isinstance(model, ExtractorModel):
        doubt = np.maximum(_value_doubt(model, documents, tokens), _LEAST_DOUBT * cues)
    elif model is not None:
        text_doubt = 1 - model.predict_proba([*texts, *labelled]).max(axis=1)
        doubt = text_doubt[text_at] * (cues if keywords else 1)
    else:
        doubt = cues
    doubt = sliding_window_view(np.pad(doubt, _REACH), 2 * _REACH + 1).max(axis=1)
    wordings = _wordings(np.where(numbers, len(tokens.vocabulary.words), tokens.ids), text_at, doubt)
    open_, seen = wordings[: len(texts)], (wordings[len(texts) :] > 0).sum(axis=0)
    worth = np.sqrt(open_.T @ np.array(sizes, float)) * _FADING**seen
    chosen: list[int] = []
    for _ in range(min(count, len(texts))):
        gains = open_ @ worth
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        worth[open_[chosen[-1:]].indices] *= _FADING
    return chosen


def _value_doubt(model: ExtractorModel, documents: Sequence[Document], tokens: Tokens) -> Array:
    """For each token, the chance that the likeliest answer there (one candidate, or nothing) is wrong."""
    doubt = np.zeros(len(tokens))
    windows = model.windows(BatchPart(documents, [model.keywords]))
    for finder in model.finders:
        threshold = finder.settings.threshold
        found = finder.find(windows, threshold - _HOPELESS)
        rows = [(at, each.start, each.end, each.points - threshold) for at, each in found]
        if not rows:
            continue
        texts, starts, ends, points = np.array(rows).T
        first, stop = tokens.runs(texts, starts, ends)
        odds = np.repeat(np.exp(np.minimum(points / POINTS_PER_LOGIT, 30)), stop - first)
        covered, best = ranges(first, stop - first), np.ones(len(tokens))
        np.maximum.at(best, covered, odds)
        doubt = np.maximum(doubt, 1 - best / (1 + np.bincount(covered, odds, len(tokens))))
    return doubt


def _wordings(ids: Array, text_at: Array, doubt: Array) -> sparse.csr_array:
    """A row for each text, and a column for each token and pair of tokens, with the most doubt about it."""
    at = np.flatnonzero((ids > 0) & (doubt > 0))
    at = at[np.argsort(-doubt[at], kind="stable")]
    wordings = np.column_stack((ids[at], ids[at] + (ids[at + 1] + 1 << 32))).ravel()
    known, columns = np.unique(wordings, return_inverse=True)
    rows = text_at[at].repeat(2)
    _, kept = np.unique(rows << 32 | columns, return_index=True)
    shape = int(text_at[-1]) + 1, len(known)
    return sparse.csr_array((doubt[at].repeat(2)[kept], (rows[kept], columns[kept])), shape=shape)
