"""The labelling page, driven in Chromium as a person would drive it."""

import pytest

import clinrex
from clinrex import demo
from clinrex.cli.main import main
from clinrex.evaluation import evaluate
from clinrex.text.records import Span

expect = pytest.importorskip("playwright.sync_api", reason="the page tests need the test extra").expect

AWKWARD = "😀👩‍⚕️ Stress test\r\n\r\nre\u0301sultat:\r𝟘 <b>peak</b> >7.5 METs\r\n"
AWKWARD += "then 4 METs <img src=x onerror=\"document.title='run'\">"


@pytest.fixture
def labels(tmp_path):
    return tmp_path / "labels.jsonl"


def opened(page, server):
    page.goto(server.address)
    expect(page.locator("#answered")).not_to_be_empty()


def token(page, text, nth=0):
    return page.locator("#text span").get_by_text(text, exact=True).nth(nth)


def press(page, key):
    """Press a key that saves, and wait for the page to move on."""
    before = page.locator("#item").get_attribute("data-key")
    page.keyboard.press(key)
    expect(page.locator("#item")).not_to_have_attribute("data-key", before)


def test_the_mouse_gives_code_point_offsets_and_markup_stays_text(page, label, write_notes, labels):
    opened(page, label(write_notes([AWKWARD]), "--keywords", "mets", "-o", labels))
    assert page.locator("#text").text_content() == AWKWARD
    assert page.locator("#text b, #text img").count() == 0
    assert page.locator("#text .keyword").all_text_contents() == ["METs", "METs"]

    start, end = token(page, ">", 2).bounding_box(), token(page, "7.5").bounding_box()
    page.mouse.move(start["x"] + 1, start["y"] + 10)
    page.mouse.down()
    page.mouse.move(end["x"] + end["width"] / 2, end["y"] + 10, steps=3)
    page.mouse.up()
    token(page, "then").click()
    token(page, "4").click()
    token(page, "then").click()
    expect(page.locator("#marked")).to_have_text("Marked: “>7.5”, “4”")
    page.click("#confirm")
    expect(page.locator("#finished")).to_be_visible()

    (example,) = clinrex.read_examples(labels)
    first, second = AWKWARD.index(">7.5"), AWKWARD.index("4 METs")
    assert example.text == AWKWARD
    assert example.spans == (Span(first, first + 4, "mets"), Span(second, second + 1, "mets"))
    assert page.title() == "clinrex label"


def test_the_keyboard_alone_marks_skips_and_undoes(page, label, write_notes, labels):
    opened(
        page,
        label(write_notes(["BP 120/80 and HR 72"]), "--keywords", "bp", "--label", "bp,hr", "-o", labels),
    )
    press(page, "s")
    expect(page.locator("#skipped")).to_contain_text("1 skipped")
    press(page, "u")
    for key in ["ArrowDown", "Shift+ArrowRight", "Shift+ArrowRight", "Space", "2", "ArrowDown", "Space"]:
        page.keyboard.press(key)
    press(page, "Enter")
    assert clinrex.read_examples(labels)[0].spans == (Span(3, 9, "bp"), Span(17, 19, "hr"))

    press(page, "u")
    expect(page.locator("#marked")).to_have_text("Marked: “120/80”, “72”")
    press(page, "n")
    assert [each.spans for each in clinrex.read_examples(labels)] == [()]


def test_a_killed_server_loses_no_confirmed_answer(page, label, write_notes, labels):
    notes = write_notes([f"{who} smokes" for who in ("He", "She", "Pt", "Mum", "Dad")])
    server = label(notes, "--keywords", "smok*", "--classes", "yes,no", "-o", labels)
    opened(page, server)
    confirmed = {}
    for key, name in [("1", "yes"), ("2", "no"), ("1", "yes")]:
        shown = page.locator("#text").text_content()
        press(page, key)
        confirmed[shown] = name
    server.kill()
    page.keyboard.press("2")
    expect(page.locator("#problem")).to_contain_text("not answering")
    expect(page.locator("#answered")).to_have_text("3")
    assert {each.text: each.label for each in clinrex.read_examples(labels)} == confirmed

    opened(page, label(notes, "-o", labels))
    expect(page.locator("#answered")).to_have_text("3")
    for _ in range(2):
        assert page.locator("#text").text_content() not in confirmed
        press(page, "2")
    expect(page.locator("#finished")).to_be_visible()


def test_the_model_learns_while_the_person_labels_and_train_reads_the_file(page, label, write_notes, labels):
    gold = {each.text.strip(): each for each in demo.mets(300) if len(each.text.split()) < 18}
    server = label(write_notes(gold), "--keywords", "mets", "-o", labels)
    for _ in range(36):
        offer = server.state()["offer"]
        assert server.ask("answer", {"item": offer["key"], "answer": gold[offer["text"]].spans})[0] == 200
    opened(page, server)
    expect(page.locator("#basis")).to_contain_text("On 6 random items")
    expect(page.locator("#figures")).to_contain_text("Recall")
    origins = []
    for _ in range(6):
        press(page, "s")
        origins.append(page.locator("#origin").text_content().split()[0])
    assert sorted(origins) == ["Drawn"] + ["Suggested"] * 5

    model = labels.with_name("model.json")
    assert main(["train", "extractor", str(labels), "-o", str(model)]) == 0
    assert evaluate(clinrex.load(model), demo.mets(100, seed=1)).f1.value > 0.5
    assert clinrex.load(model).keywords == ("mets",)


def test_a_template_is_labelled_once_and_its_copies_are_shown(page, label, write_notes, labels):
    opened(
        page,
        label(write_notes([f"Peak: {n} METs" for n in range(5, 15)]), "--keywords", "mets", "-o", labels),
    )
    expect(page.locator("#alike-count")).to_contain_text("9 more items")
    page.locator("#text span").nth(3).click()
    shown = page.locator(".value").all_text_contents()
    press(page, "Enter")
    expect(page.locator("#covered")).to_have_text("10 of 10 items covered")
    assert [each.text[slice(*each.spans[0][:2])] for each in clinrex.read_examples(labels)] == shown
    assert len(set(shown)) == 3
