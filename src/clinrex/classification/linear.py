"""Trains the default base: a class-balanced linear SVM on TF-IDF of words, word pairs and letter n-grams."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import softmax
from sklearn.svm import LinearSVC

from clinrex.classification.notes import Notes, TrainedBase
from clinrex.learning.privacy import support
from clinrex.models.bases.linear import Features, LinearBase, distinct, grams
from clinrex.rules.scan import Array


class _Block(NamedTuple):
    names: list[str]
    rarity: Array
    matrix: csr_array


def train(notes: Notes) -> TrainedBase:
    blocks = _blocks(notes)
    matrix = hstack([block.matrix for block in blocks], "csr")
    held_out = np.zeros((len(notes.labels), len(notes.classes)))
    for fold in np.unique(notes.folds):
        weights, bias = _fit(
            matrix[notes.folds != fold], notes.labels[notes.folds != fold], len(notes.classes)
        )
        held_out[notes.folds == fold] = matrix[notes.folds == fold] @ weights + bias
    weights, bias = _fit(matrix, notes.labels, len(notes.classes))
    features = []
    for block, its in zip(
        blocks, np.split(weights, np.cumsum([len(b.names) for b in blocks[:-1]])), strict=True
    ):
        whole = (its.T * block.rarity * 1000).round().astype(int).tolist()
        features.append(Features(block.names, (block.rarity**2 * 100).round().astype(int).tolist(), whole))
    return TrainedBase(
        LinearBase(0.03, (3 * bias).round(4).tolist(), *features), softmax(3 * held_out, axis=1)
    )


def _fit(matrix: csr_array, labels: Array, classes: int) -> tuple[Array, Array]:
    weights, bias = np.zeros((matrix.shape[1], classes)), np.full(classes, -1.0)
    if len(np.unique(labels)) > 1 and matrix.shape[1]:
        fit = LinearSVC(class_weight="balanced", random_state=0, max_iter=5000).fit(matrix, labels)
        signs = np.array([-1, 1]) if len(fit.classes_) == 2 else 1
        weights[:, fit.classes_], bias[fit.classes_] = fit.coef_.T * signs, fit.intercept_ * signs
    return weights, bias


def _ones(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows.astype(np.int32), columns.astype(np.int32))), shape)


def _blocks(notes: Notes) -> list[_Block]:
    ids, words, count = notes.tokens.ids, notes.tokens.vocabulary.words, len(notes.labels)
    has = _ones(*distinct(notes.example_at[ids > 0], ids[ids > 0]), (count, len(words)))
    both = np.flatnonzero(notes.allowed[ids[:-1]] & notes.allowed[ids[1:]])
    keys, which = np.unique(ids[both] * len(words) + ids[both + 1], return_inverse=True)
    pairs = _ones(*distinct(notes.example_at[both], which), (count, len(keys)))
    numbers: dict[str, int] = {}
    cells = [
        (at, numbers.setdefault(gram, len(numbers))) for at, word in enumerate(words) for gram in grams(word)
    ]
    spelling = _ones(*np.array(cells).T, (len(words), len(numbers)))

    def block(names: list[str], has: csr_array, parts: csr_array) -> _Block:
        rows, columns = (has @ parts).nonzero()
        kept = np.flatnonzero(support(columns, notes.groups[rows], len(names)) >= notes.min_support)
        rarity = np.log((1 + count) / (1 + np.bincount(columns, minlength=len(names))[kept])) + 1
        lengths = np.sqrt(np.maximum(has @ (parts[:, kept] @ rarity**2), 1))
        matrix = diags_array(1 / lengths) @ has @ (parts[:, kept] @ diags_array(rarity))
        return _Block([names[at] for at in kept], rarity, csr_array(matrix))

    pair_names = [f"{words[key // len(words)]} {words[key % len(words)]}" for key in keys.tolist()]
    return [
        block(words, has, csr_array(diags_array(np.ones(len(words))))),
        block(pair_names, pairs, _ones(*[np.arange(len(keys))] * 2, (len(keys), len(keys)))),
        block(list(numbers), has, spelling),
    ]
