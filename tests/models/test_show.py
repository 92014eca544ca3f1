"""What `show` prints, and what a notebook displays."""

import re
from dataclasses import replace
from html import unescape

import pytest

import clinrex
from clinrex import demo
from clinrex.cli.main import main
from clinrex.display.card import sections
from clinrex.learning.value_scorecard.priors import priors
from clinrex.rules.parser import parse, parse_conditions
from clinrex.rules.regex import condition_regex, regex
from clinrex.rules.ruleset import Privacy
from clinrex.runtime.choose import LabelSettings
from clinrex.text.tokens import fold


@pytest.fixture
def show(capsys, tmp_path):
    def run(model, *options):
        model.save(tmp_path / "model.json")
        assert main(["show", str(tmp_path / "model.json"), *options]) == 0
        return capsys.readouterr().out

    return run


def grouped(model):
    return [
        (label, title, [rule.id for rule in rules])
        for label in model.labels
        for title, rules in sections(model, label).items()
    ]


def test_rules_are_grouped_by_what_they_do_strongest_first(extractor):
    assert grouped(extractor.edit(off=6, veto="preceded by wife")) == [
        ("mets", "Your own rules", [7]),
        ("mets", "For", [1, 2, 4]),
        ("mets", "Against", [3, 5]),
        ("mets", "Switched off", [6]),
    ]


def test_a_classifier_is_grouped_by_class(classifier):
    assert grouped(classifier) == [
        ("current", "For", [2]),
        ("current", "Against", [3]),
        ("never", "For", [1]),
    ]


def test_redex_is_grouped_by_tier(make_extractor):
    model = make_extractor((1, "is {number}"), (100, "followed by mets"), method="redex")
    assert [(title[:6], ids) for _, title, ids in grouped(model)] == [("Tier 1", [2]), ("Tier 2", [1])]
    assert "It is taken if any rule holds" in str(model)


def flowing(printed):
    return " ".join(printed.split())


def test_a_card_opens_with_what_it_takes_and_leaves_and_says_how_it_decides(make_extractor, show):
    card = LabelSettings("mets", 10, extents=("comparator number",))
    rules = (12, "named mets"), (-100, "it is a date | a change"), (-3, "contains '-'")
    printed = show(make_extractor(*rules, cards=(card,), candidates={}))
    assert flowing(printed).startswith(
        "mets: a number or range, taken with any comparator, and without its unit. It is taken mainly when "
        'it is named "mets". It is left if it is, say, a date or a change'
    )
    assert re.search(r'^ +1 +\+12  It is named "mets"\. +mets «45» +39 +1$', printed, re.MULTILINE)
    assert re.search(r"^ +2 +never  It is a date or change\.", printed, re.MULTILINE)
    for said in (
        "needs 10 points",
        "the highest wins",
        "3 of the 50 groups",
        '8 words around each keyword: "mets"',
    ):
        assert said in flowing(printed)
    assert "{" not in printed


def test_a_declared_variable_opens_with_its_unit_and_range_and_has_no_counts(show):
    printed = flowing(show(clinrex.define("ferritin", keywords="ferritin", unit="ng/mL", range=(1, 100_000))))
    assert printed.startswith(
        "ferritin: a number or range in ng/mL or a like unit, from 1 to 100,000 ng/mL, taken"
    )
    assert "values others" not in printed and "implausible (under 1," in printed


def test_a_rule_that_was_never_counted_has_no_counts(extractor, show):
    uncounted = replace(extractor, rules=(replace(extractor.rules[0], positives=0, negatives=0),))
    assert re.search(r"«45» mets$", show(uncounted), re.MULTILINE) and "Counts" not in show(uncounted)


def test_patterns_come_on_request_with_their_legend(extractor, show):
    printed = show(extractor, "--patterns")
    assert "followed by mets" in printed and "Candidates: {comparator}? {number}" in printed
    assert re.search(r"\{comparator\} +'>' \| greater than", printed)
    assert "{unit}" not in printed


def test_built_in_rules_get_a_line_with_their_points_and_are_listed_on_request(extractor, show):
    with_units = {"mets": parse("{number} {unit}?")}
    model = replace(extractor, candidates=with_units, built_in=priors((), True).built_in)
    ((points, value),) = re.findall(r"its edges too: \+(\d+) for «(.+?)»,", flowing(show(model)))
    assert f"{points} points" in flowing(str(replace(model, rules=()).explain(f"METs: {value}", value)))
    assert "never closed" not in flowing(show(model))
    assert "It ends with a bracket that is never closed." in show(model, "--built-in")


def test_a_classifier_says_what_it_chooses_and_what_happens_where_no_rule_holds(classifier, show):
    printed = flowing(show(classifier))
    assert printed.startswith("The model gives a note one of 2 classes: current or never. It chooses current")
    assert "Where no rule holds, it gives current." in printed and "Nothing but these rules" in printed
    printed = flowing(show(replace(classifier, needs_a_rule=True)))
    assert "Where no rule holds, it gives no class, whatever the starting points." in printed


def declared(tmp_path, *whens):
    rules = ", ".join(f'{{ points = 5, when = "mentions {when}" }}' for when in whens)
    (tmp_path / "falls.toml").write_text(
        'title = "Falls"\nkeywords.english = ["fall*", "fell"]\n'
        "terms.falling = \"fall | fell | fallen | tripped | slipped | '<b>'\"\n"
        f"classes.yes.rules = [{rules}]\n"
        'classes.no.rules = [{ points = 5, when = "mentions steady & it is not negated | past" }]\n'
    )
    return clinrex.load(tmp_path / "falls.toml")


def rules_of(model):
    """The sentences alone, as a notebook has them."""
    return [unescape(each) for each in re.findall(r">(The note has.*?)<div", model._repr_html_())]


def test_a_list_that_is_used_twice_goes_by_its_name_and_is_spelt_out_once(tmp_path):
    model = declared(tmp_path, "{falling} twice", "{falling} | found {up to 2 words} floor")
    assert rules_of(model)[:2] == [
        'The note has [falling], then "twice".',
        'The note has one of these:<br>- [falling]<br>- "found", then "floor" within 3 words.',
    ]
    assert '[falling] "fall", "fell", "fallen", "tripped", "slipped" or' in flowing(str(model))
    assert re.search(r'^ +- "found", then', str(model), re.MULTILINE)
    assert "slipped" in model._repr_html_() and "<b" not in model._repr_html_().replace("<br>", "")
    assert "[falling]" not in model.overview().lead[0] + str(declared(tmp_path, "{falling} twice"))


def test_exceptions_that_most_rules_share_are_said_once_and_each_difference_in_its_rule(tmp_path):
    usual = " & it is not negated | past"
    model = declared(
        tmp_path,
        f"fell{usual}",
        f"falls{usual} | uncertain",
        "fall & it is past & it is not negated",
        "falling & it is not past",
        "fallen",
    )
    assert "a rule passes over words that are negated or past." in flowing(str(model))
    assert rules_of(model)[:5] == [
        'The note has "fell".',
        'The note has "falls", unless that is uncertain.',
        'The note has "fall", and that is in the past.',
        'The note has "falling", even if that is negated.',
        'The note has "fallen", in any context.',
    ]


def test_a_keyword_with_digits_is_quoted_as_it_was_typed():
    model = clinrex.define("b12", keywords="B12", unit="pg/mL")
    assert 'It is named "b12"' in flowing(str(model)).replace("B12", "b12") and "b 12" not in str(model)
    assert "b 12" not in str(model.explain("B12 300"))


def test_words_that_are_read_near_but_name_nothing_are_not_called_keywords():
    names, others = flowing(str(clinrex.load("weight"))).split("It also reads around")
    assert '"wt"' in names and '"kg"' not in names and '"kg"' in others


def test_it_says_when_texts_were_counted_and_not_patients(extractor, show):
    assert "not patients" in " ".join(show(replace(extractor, privacy=Privacy(3, "texts", 9))).split())


def test_a_long_rule_is_wrapped_to_the_terminal_and_still_reads_back(make_extractor, show, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    options = " | ".join(f"{letter * 5} {{number}}" for letter in "abcdefghijk")
    model = make_extractor((5, f"preceded by ({options}) {{up to 3 words}} & followed by mets"))
    printed = show(model, "--patterns")
    assert max(map(len, printed.splitlines())) < 70
    rule = re.search(r"preceded by.*followed by mets", printed, re.DOTALL)[0]
    assert parse_conditions(rule) == model.rules[0].conditions


def test_top_gives_a_digest(extractor, show):
    printed = show(extractor, "--top", "1")
    assert 'right before "mets"' in printed and "and 3 more" in printed and "reached" not in printed


def assembled(short, printed):
    parts = dict(re.findall(r"^\(\?&(\w+)\) = (.*)$", printed, re.MULTILINE))
    while "(?&" in short:
        short = re.sub(r"\(\?&(\w+)\)", lambda name: parts[name[1]], short)
    return short


def test_the_named_parts_assemble_to_the_regexes_that_run(extractor, show):
    stock = priors(("mets",), True)
    more = [rule for rule in (*stock.offered, *stock.built_in) if not rule.on_facts]
    rules = [
        replace(rule, label="mets", id=at, points=1) for at, rule in enumerate([*extractor.rules, *more], 1)
    ]
    printed = show(replace(extractor, rules=tuple(rules)), "--regex")
    shorts = re.findall(
        r"^    (?:preceded by|followed by|is|\w+ with|contains): (.*)$", printed, re.MULTILINE
    )
    true = [condition_regex(each) for rule in rules for each in rule.conditions]
    assert sorted(assembled(short, printed) for short in shorts) == sorted(true)
    assert max(map(len, shorts)) < 300 < 10_000 < max(map(len, true))
    (candidates,) = re.findall("^Candidates' regex: (.*)$", printed, re.MULTILINE)
    assert assembled(candidates, printed) == regex(extractor.candidates["mets"])
    after_a_verb = assembled(next(each for each in shorts if "logro" in each), printed)
    assert re.search(after_a_verb, fold("\nSe logró por fin "))
    assert not re.search(after_a_verb, fold("\nSe logró 3 veces "))


def test_it_says_which_conditions_are_the_readers_and_no_regex(extractor, show):
    printed = show(extractor.edit(veto="it is past & named mets"), "--regex")
    assert "it is: no regex. The reader decides this." in printed
    assert "named: the reader finds its name, with no regex. On that: " in printed


def test_words_lists_every_literal_with_its_rules_even_of_a_rule_that_is_off(extractor, show):
    own, built_in = show(extractor.edit(off=2), "--words").split("built-in lexicon")
    listed = dict(re.findall(r"^  (\S+)  +(rule.*)$", own, re.MULTILINE))
    assert listed.keys() == {
        "25",
        "achieved",
        "goal",
        "logró",
        "mets",
        "predicted",
        "reached",
        "to",
        "unable",
    }
    assert listed["mets"] == "rule 1, rule 6"
    assert "greater" in built_in


def test_words_lists_a_word_that_was_typed_into_a_built_in_term(saved, show):
    saved.write_text(saved.read_text("utf-8").replace("| greater than |", "| zelda |"), "utf-8")
    assert "zelda" in show(clinrex.load(saved), "--words").split("built-in lexicon")[0]


@pytest.mark.parametrize(("method", "base"), [("scorecard", "linear"), ("fallback", "nb")])
def test_a_trained_classifier_shows_every_rule_and_the_words_of_its_base(method, base, show):
    model = clinrex.Classifier(demo.KEYWORDS["smoking"], method, base).fit(demo.smoking(90)).model_
    assert len(re.findall(r"^ +\d+ +(?:[+-]\d+|never) ", show(model), re.MULTILINE)) == len(model.rules) > 0
    listed = show(model, "--words").split("base model (")[1]
    assert {word.strip() for word in model.base.words()} <= {line.strip() for line in listed.splitlines()}


def test_a_notebook_displays_models_and_results_with_markup_as_text(extractor, classifier):
    page = extractor.edit(add="preceded by '<script>'")._repr_html_()
    assert "It comes right before &quot;mets&quot;." in page and "&#x27;&lt;&#x27; script" in page
    assert "&lt; 4" in extractor.extract("< 4 METs")._repr_html_()
    assert "No value" in extractor.extract("nothing")._repr_html_()
    assert "The first 50 of 60 rows" in extractor.extract_many(["7 METs"] * 60)._repr_html_()
    assert "1@0-12" in classifier.classify_many(["Never smoked"])._repr_html_()
