"""Each rule is a sentence, with a made-up example on which it really fires."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clinrex
from clinrex import demo
from clinrex.demo.grammar import unmark
from clinrex.display.language import glossary
from clinrex.display.sentences import sentence
from clinrex.display.show import View, describe
from clinrex.display.trials import examples
from clinrex.learning.value_scorecard.priors import priors
from clinrex.reader.facts import CONTEXT_FLAGS, TRAITS, UNIT_KINDS, unit_kind
from clinrex.reader.word_files import built_in_words
from clinrex.rules.parser import parse, parse_conditions
from clinrex.rules.pattern import Term, walk
from clinrex.rules.rule import PLACES
from clinrex.rules.terms import TERMS, keyword_term
from clinrex.runtime.choose import LabelSettings

SAID = {
    "preceded by goal | unable to": 'It comes right after "goal" or "unable to".',
    "preceded by {keyword} {up to 7 words, no number, no stop}": (
        'It is the first number within 8 words after "weight" or "wt" in the same sentence.'
    ),
    "preceded by {line break} & followed by {no space} '.'": (
        'It begins a line, and it comes right before ".", with no space.'
    ),
    "followed by {up to 2 words, no line break} inc*": (
        'It comes within 3 words before "inc…" in the same line.'
    ),
    "is {number} '-'? kg/m": 'It is just a number, then perhaps "-", then "kg/m".',
    "starts with {comparator}": 'It starts with a comparator (">", "at least", "about"…).',
    "ends with {word of up to 3 letters}{1,2}": "It ends with a word of at most 3 letters 1 to 2 times.",
    "contains {number ≥ 7, or in words}": "It contains a number of at least 7 (in digits or words).",
    "mentions no {up to 2 words, no sign} fever & it is not past | negated": (
        'The note has "no", then "fever" within 3 words with no punctuation mark between, '
        "unless that is past or negated."
    ),
    "mentions diabetes & not part of diabetes insipidus": (
        'The note has "diabetes", and that is not part of "diabetes insipidus".'
    ),
    "named {keyword}": 'It is named "weight" or "wt".',
    "name has birth & not named wt": 'Its name contains "birth", and it is not named "wt".',
    "sized {number > 2 and <= 5} | {number = 9}": "Its number is over 2 and at most 5, or equal to 9.",
    "sized {number <= -2.5}": "Its number is at most -2.5.",
    "it is a change | unticked": "It is a change or in an unticked box.",
    "it is not a range": "It is not a range.",
    "it is not past | negated": "It is neither in the past nor negated.",
    "mentions fever & it is past": 'The note has "fever", and that is in the past.',
    "in section plan | goals": "It is in the plan or goals section.",
    "unit of mass & unit not of share": (
        "It has a unit of mass, and it has a unit, but not one of percentage."
    ),
    "followed by ','? (man | woman)": 'It comes right before "man" or "woman" (perhaps after ",").',
    "it is unitless & it is not the first of a ratio | the second of a ratio": (
        "It has no unit, and it is not part of a ratio."
    ),
}


def said(when, language="english"):
    return sentence(parse_conditions(when, {"keyword": keyword_term(["weight", "wt"])}), language)


@pytest.mark.parametrize("when", SAID)
def test_a_rule_is_a_sentence(when):
    assert said(when) == SAID[when]


def test_those_cover_every_place():
    terms = {"keyword": keyword_term(["wt"])}
    assert {place for when in SAID for place, _ in parse_conditions(when, terms)} == set(PLACES)


def test_a_list_is_quoted_in_the_models_language_and_only_as_the_model_has_it():
    assert '"niega"' in said("preceded by {negation}", "spanish")
    changed = {"negation": Term("negation", parse("nix | nope"))}
    assert '("nix", "nope")' in sentence(parse_conditions("preceded by {negation}", changed))


def test_every_built_in_term_and_unit_kind_is_in_the_glossary():
    stock = priors(("mets",), True)
    patterns = [each.pattern for rule in (*stock.offered, *stock.built_in) for each in rule.conditions]
    names = {node.name for pattern in patterns for node in walk(pattern) if isinstance(node, Term)}
    assert (names | set(TERMS)) - set(glossary("terms")) == set()
    for language in ("english", "spanish"):
        units = glossary("units", language)
        assert [unit_kind(units[kind]) for kind in UNIT_KINDS] == list(UNIT_KINDS)


def as_text(example):
    return re.sub(r"(?<=\w)…", "", example).replace("↵", "\n")


def check_examples(model):
    """Each rule that has an example fires on it, in a model that has no other rule."""
    made_up = examples(model.overview())
    for rule in model.rules:
        if rule.id not in made_up:
            continue
        alone = replace(model, rules=(replace(rule, points=5),), keywords=())
        if model.kind == "classifier":
            decision = replace(alone, base=None).reference().classify(as_text(made_up[rule.id]))
            assert {cue.rule for cue in decision.rules} == {rule.id}, made_up[rule.id]
            continue
        text, (span,) = unmark(as_text(made_up[rule.id]), rule.label)
        findings = replace(alone, built_in=()).explain(text, [span]).findings
        marked = [each for each in findings if each.marks[0][:2] == span[:2]]
        assert [reason.rule.id for reason in marked[0].fired] == [rule.id], made_up[rule.id]
    return made_up


@pytest.mark.parametrize("keyword", ["weight", "tensión"])
def test_every_fact_of_the_reader_has_an_example_in_each_language(make_extractor, keyword):
    sections = sorted(set(built_in_words().section_kinds.values()))
    whens = [f"it is {each}" for each in TRAITS if each != "uncertain"] + [
        f"in section {each}" for each in sections
    ]
    whens += [f"unit of {each}" for each in UNIT_KINDS] + ["unit not of mass", "it is not unitless"]
    whens += [f"named {keyword}", f"name has {keyword} & not named {keyword}", "sized {number > 300}"]
    anything = {"mets": parse("{anything}{1,8}")}
    model = make_extractor(*((1, when) for when in whens), keywords=(keyword,), candidates=anything)
    made_up = check_examples(model)
    assert [when for at, when in enumerate(whens, 1) if at not in made_up] == []
    assert made_up[2] == {"weight": "goal weight «45»", "tensión": "objetivo de tensión «45»"}[keyword]


def test_every_stock_rule_has_an_example(make_extractor):
    stock = priors(("mets",), True)
    rules = [
        replace(rule, label="mets", id=at) for at, rule in enumerate([*stock.offered, *stock.built_in], 1)
    ]
    model = replace(make_extractor(candidates={"mets": parse("{anything}{1,12}")}), rules=tuple(rules))
    made_up = check_examples(model)
    assert [sentence(rule.conditions) for rule in rules if rule.id not in made_up] == []


PIECES = [
    "mets",
    "año*",
    "*ing",
    "'«'",
    "'»'",
    "'{'",
    "'\"'",
    "7",
    "'-'",
    "{unit}",
    "{word}",
    "{sign}",
    "{no space}",
]
PIECES += [
    "{line break}",
    "{number > 5}",
    "{up to 5 words, no stop}",
    "(a | b c)",
    "(kg '/')?",
    "{number}{1,2}",
]
phrases = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map(" ".join)
conditions = st.tuples(st.sampled_from([*PLACES[:6], "named", "not named", "name has"]), phrases).map(
    " ".join
)


@settings(max_examples=60, deadline=None)
@given(st.lists(conditions, min_size=1, max_size=2).map(" & ".join))
def test_any_rule_can_be_shown(make_extractor, when):
    model = make_extractor((1, when), candidates={"mets": parse("{anything}{1,4}")})
    assert sentence(model.rules[0].conditions).startswith("It")
    assert "Candidates' regex" in describe(model.overview(), View(patterns=True, regexes=True))


def test_an_example_marks_as_much_as_the_labels_values_take_in(make_extractor):
    card = LabelSettings("mets", 1, extents=("comparator number unit",))
    model = make_extractor((1, "it is a duration"), (1, "followed by kg"), cards=(card,), candidates={})
    made_up = check_examples(model)
    assert made_up[1] == "mets for «3 weeks»"
    assert "«45» kg" not in made_up.get(2, "")


@pytest.mark.parametrize(("word", "negated"), [("fever", "denies fever"), ("fumador", "no fumador")])
def test_a_classifiers_facts_have_examples(classifier, word, negated):
    rules = [f"mentions {word} & it is {trait}" for trait in CONTEXT_FLAGS] + [
        "mentions {number > 30} & named bmi"
    ]
    model = replace(classifier, rules=(), keywords=(word,)).edit(add=rules, label="never")
    made_up = check_examples(model)
    assert len(made_up) == len(rules) and made_up[1] == negated


@pytest.mark.parametrize("variable", ["weight", "creatinine", "blood_pressure"])
def test_a_ready_made_variable_has_examples_in_english(variable):
    model = clinrex.load(variable)
    assert len(check_examples(model)) >= 0.9 * len(model.rules)
    assert model.overview().language == "english"


@pytest.mark.parametrize("task", ["mets", "smoking"])
def test_a_trained_model_has_examples_in_its_language(task):
    learner = clinrex.Extractor if task == "mets" else clinrex.Classifier
    model = learner(demo.KEYWORDS[task]).fit(getattr(demo, task)(100)).model_
    assert len(check_examples(model)) >= 0.9 * len(model.rules)
    assert model.overview().language == {"mets": "english", "smoking": "spanish"}[task]


def test_an_example_is_of_its_own_class_and_has_no_stray_name(make_extractor):
    model = clinrex.load("smoking")
    made_up = examples(model.overview())
    (listed,) = [rule for rule in model.rules if rule.label == "current" and rule.points == 8]
    assert model.classify(made_up[listed.id]).label == "current"
    unnamed = make_extractor((1, "not named mets & followed by laps"), (1, "it is negated | hypothetical"))
    assert examples(unnamed.overview()) == {1: "«45» laps", 2: "goal mets «45»"}


@pytest.mark.parametrize("language", ["english", "spanish"])
def test_the_cues_that_a_card_quotes_are_the_readers(classifier, language):
    for trait, words in glossary("cues", language).items():
        model = replace(classifier, rules=(), keywords=("asma",))
        model = model.edit(add=f"mentions asma & it is {trait}", label="never")
        assert [word for word in words if not model.classify(f"{word} asma").rules] == []


def test_the_cards_examples_of_a_name_are_true():
    model = clinrex.define("glucose", keywords="glucose")
    taken, left = re.search(r'in "(.+?)", not in "(.+?)"', " ".join(str(model).split())).groups()
    (named,) = [rule for rule in model.rules if rule.conditions[0].place == "named"]
    alone = replace(model, rules=(named,))
    assert alone.extract(taken) and not alone.extract(left)
