"""The peers that clinrex is measured against: a linear-chain CRF and a strong linear SVM."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from clinrex.text.records import Example, Span

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\S")


class Crf:
    """python-crfsuite with BIOES tags, c1 = c2 = 0.05 and 100 iterations."""

    def fit(self, examples: Sequence[Example]) -> Self:
        import pycrfsuite

        trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.05, "max_iterations": 100}, verbose=False)
        for example in examples:
            if tokens := list(_TOKEN.finditer(example.text)):
                trainer.append(_features(example.text, tokens), _tags(tokens, example.spans))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "crf")
            trainer.train(str(path))
            self.stored = path.read_bytes()
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open_inmemory(self.stored)
        return self

    def extract_many(self, texts: Sequence[str]) -> list[list[Span]]:
        found = []
        for text in texts:
            tokens = list(_TOKEN.finditer(text))
            found.append(list(_spans(tokens, self._tagger.tag(_features(text, tokens)))))
        return found


def strong_svm() -> Any:
    """A class-balanced `LinearSVC` on sublinear TF-IDF of words, bigrams and character 2- to 5-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    return make_pipeline(
        make_union(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char", ngram_range=(2, 5), sublinear_tf=True),
        ),
        LinearSVC(class_weight="balanced", random_state=0),
    )


def _features(text: str, tokens: list[re.Match[str]]) -> list[list[str]]:
    words = [token[0].lower() for token in tokens]
    plain = ["<start>"] * 8 + [re.sub(r"\d+", "0", word) for word in words] + ["<end>"] * 4
    rows = []
    for at, (token, word) in enumerate(zip(tokens, words, strict=True)):
        here = at + 8
        row = [
            "bias",
            f"word={word}",
            f"shape={_shape(token[0])}",
            f"prefix={word[:3]}",
            f"suffix={word[-3:]}",
            *(f"{offset}={plain[here + offset]}" for offset in range(-4, 5)),
            *(f"{offset}+={plain[here + offset]} {plain[here + offset + 1]}" for offset in range(-2, 2)),
            *(f"before={each}" for each in dict.fromkeys(plain[max(at, 8) : here])),
            *(f"after={each}" for each in dict.fromkeys(plain[here + 1 : here + 5])),
        ]
        if at == 0 or "\n" in text[tokens[at - 1].end() : token.start()]:
            row.append("line start")
        rows.append(row)
    return rows


def _shape(token: str) -> str:
    if token[0].isdecimal():
        return re.sub(r"\d", "d", token)
    if not token.isalpha():
        return token
    return "X" if token.isupper() else "Xx" if token[0].isupper() else "x"


def _tags(tokens: list[re.Match[str]], spans: Sequence[Span]) -> list[str]:
    tags = ["O"] * len(tokens)
    for span in spans:
        inside = [
            at for at, token in enumerate(tokens) if token.start() < span.end and token.end() > span.start
        ]
        if inside and all(tags[at] == "O" for at in inside):
            letters = "S" if len(inside) == 1 else "B" + "I" * (len(inside) - 2) + "E"
            tags[inside[0] : inside[-1] + 1] = [f"{letter}-{span.label}" for letter in letters]
    return tags


def _spans(tokens: list[re.Match[str]], tags: list[str]) -> Iterator[Span]:
    start = None
    for token, tag, following in zip(tokens, tags, [*tags[1:], "O"], strict=False):
        if tag != "O":
            start = token.start() if start is None else start
            if tag[0] in "ES" or following[0] not in "IE":
                yield Span(start, token.end(), tag[2:])
                start = None
