"""Turns a declaration that has `classes` into an ordinary classifier."""

from clinrex.errors import InputError, within
from clinrex.models.classifier import ClassifierModel
from clinrex.reader.word_files import built_in_words
from clinrex.rules.parser import parse_conditions
from clinrex.rules.rule import Condition, Rule, by_hit
from clinrex.rules.terms import keyword_term
from clinrex.runtime.choose import POINTS_PER_LOGIT
from clinrex.runtime.decide import Sum
from clinrex.variables.card import LOOK_ALIKE, look_alike_terms, with_terms
from clinrex.variables.declaration import Declaration

_DOUBT = 0.05
"""No labels have calibrated it, so it is never quite sure."""


def classifier_of(name: str, declared: Declaration) -> ClassifierModel:
    """With no `otherwise`, a note on which no rule fires gets no class. No rule counts a look-alike."""
    classes, keywords, default = tuple(declared.classes), declared.all_keywords, declared.otherwise
    if len(classes) < 2 or (default and default.name not in classes):
        raise InputError(
            "it needs two `classes` or more, and `otherwise` must name one of them. "
            "`clinrex variables smoking --source` prints an example."
        )
    given = {"keyword": keyword_term(keywords)} if keywords else {}
    terms = with_terms(given | look_alike_terms(declared), declared.terms)
    exception = (Condition("not part of", terms[LOOK_ALIKE]),) if LOOK_ALIKE in terms else ()
    rules: list[Rule] = []
    for label, own in declared.classes.items():
        for rule in own.rules:
            with within(f'the rule "{rule.when}"'):
                hits = by_hit(parse_conditions(rule.when, terms))
            conditions = tuple(each for hit in hits for each in (*hit, *exception))
            rules.append(Rule(conditions, label, rule.points, id=len(rules) + 1, origin="defined"))
    shares = tuple(float(default is not None and label == default.name) for label in classes)
    start = tuple(share * default.points if default else 0.0 for share in shares)
    return ClassifierModel(
        name=name,
        method="scorecard",
        rules=tuple(rules),
        keywords=keywords,
        window=declared.window,
        reader_words=built_in_words(),
        classes=classes,
        blend=Sum(start, 1 / POINTS_PER_LOGIT, 0.0, _DOUBT),
        no_keyword=shares if default else None,
        needs_a_rule=default is None,
    )
