"""Reading and marking an item on the labelling page, driven in Chromium as a person would drive it."""

import pytest

import clinrex
from clinrex import demo
from clinrex.cli.main import main
from clinrex.evaluation import evaluate
from clinrex.text.markup.plain import plain
from clinrex.text.records import Span

expect = pytest.importorskip("playwright.sync_api", reason="the page tests need the test extra").expect

AWKWARD = "😀 Stress test\r\n\r\nrésultat:\r𝟘 peak >7.5 METs\r\nthen 4 METs"
FILLER = " ".join(["word"] * 30)


def values(labels):
    return [[each.text[start:end] for start, end, _ in each.spans] for each in clinrex.read_examples(labels)]


def test_the_mouse_gives_code_point_offsets(page, person, label, write_notes, labels):
    person.open(label(write_notes([AWKWARD]), "--keywords", "mets", "-o", labels))
    assert person.text() == AWKWARD
    assert page.locator("#text .keyword").all_text_contents() == ["METs", "METs"]

    start, end = person.token(">").bounding_box(), person.token("7.5").bounding_box()
    page.mouse.move(start["x"] + 1, start["y"] + 10)
    page.mouse.down()
    page.mouse.move(end["x"] + end["width"] / 2, end["y"] + 10, steps=3)
    page.mouse.up()
    for word in ("then", "then", "4"):
        person.token(word).click()
    assert person.marked() == [">7.5", "4"]
    person.click("#confirm")
    expect(page.locator("#saved")).to_contain_text("Saved “>7.5”, “4” for note n0")

    (example,) = clinrex.read_examples(labels)
    first, second = AWKWARD.index(">7.5"), AWKWARD.index("4 METs")
    assert example.text == AWKWARD
    assert example.spans == (Span(first, first + 4, "mets"), Span(second, second + 1, "mets"))


def test_markup_is_shown_as_its_words_and_never_as_elements(page, person, label, write_notes, labels):
    note = "<p>Peak &gt;<b>7</b> METs</p><p>&amp;lt;i&amp;gt;done</p>"
    note += "<img src=x onerror=\"document.title='run'\">"
    person.open(label(write_notes([note]), "--keywords", "mets", "-o", labels))
    assert person.text().split() == ["Peak", ">7", "METs", "<i>done"]
    for word in (">", "7"):
        person.token(word).click()
    person.press("Enter")
    person.type("/")
    expect(page.locator("#rows button")).to_contain_text("<i>done")
    assert values(labels) == [[">7"]]
    assert page.locator("#work i, #rows i, main img").count() == 0 and page.title() == "clinrex label"


def test_the_keyboard_alone_marks_and_enter_keeps_a_selection(page, person, label, write_notes, labels):
    notes = write_notes(["BP 120/80 and HR 72 bpm"])
    person.open(label(notes, "--keywords", "bp", "--label", "bp,hr", "-o", labels))
    person.type(
        "ArrowDown", "Shift+ArrowRight", "Shift+ArrowRight", "Space", "2", "ArrowDown", "Shift+ArrowRight"
    )
    person.press("Enter")
    assert clinrex.read_examples(labels)[0].spans == (Span(3, 9, "bp"), Span(17, 23, "hr"))


def test_clicks_side_by_side_make_one_value_and_n_asks_before_dropping_it(
    page, person, label, write_notes, labels
):
    person.open(
        label(write_notes(["EF 55-60, was 30 to 35 or in turn 41 42"]), "--keywords", "ef", "-o", labels)
    )
    for word in ("55", "-", "60", "35", "30", "to", "41", "42"):
        person.token(word).click()
    assert person.marked() == ["55-60", "30 to 35", "41", "42"]

    person.type("n", "n")
    expect(page.locator("#asked")).to_contain_text("Drop “55-60”")
    person.type("Escape")
    expect(page.locator("#asking")).to_be_hidden()
    assert len(person.marked()) == 4 and page.locator("#answered").text_content() == "0"
    person.type("n")
    # Closed and opened again, before the browser has told the page of the closing.
    page.evaluate("""() => {
        document.getElementById("asking").close();
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
    }""")
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    person.press("y")
    assert values(labels) == [[]]


def test_links_are_made_with_the_mouse_or_the_keys_and_come_back(page, person, label, write_notes, labels):
    notes = write_notes(["Takes aspirin, 81, and metoprolol, 25"])
    person.open(label(notes, "--keywords", "takes", "--label", "drug,dose", "-o", labels))
    for key, word in [("1", "aspirin"), ("1", "metoprolol"), ("2", "81"), ("2", "25")]:
        person.type(key)
        person.token(word).click()
    person.type("l", "ArrowLeft", "ArrowRight", "l")
    page.get_by_label("Link 81").click()
    person.token("aspirin").click()
    person.press("Enter")

    def links():
        (example,) = clinrex.read_examples(labels)
        return [tuple(example.text[start:end] for start, end, _ in link) for link in example.links]

    assert links() == [("81", "aspirin"), ("25", "metoprolol")]
    person.press("u")
    assert page.locator(".owner").all_text_contents() == ["→ aspirin", "→ metoprolol"]
    person.token("aspirin").click()
    person.press("Enter")
    assert links() == [("25", "metoprolol")]


def test_a_cut_window_says_so_and_the_rest_of_its_note_is_a_key_away(
    page, person, label, write_notes, labels
):
    note = f"FAMILY HISTORY:\n{FILLER} 7 METs {FILLER} closing"
    person.open(label(write_notes([note]), "--keywords", "mets", "-o", labels))
    expect(page.locator("#cut-before")).to_be_visible()
    expect(page.locator("#cut-after")).to_be_visible()
    expect(page.locator("#above")).to_contain_text("FAMILY HISTORY")
    person.type("w")
    expect(page.locator("#sheet")).to_have_text(note)
    person.token("7").click()
    person.press("Enter")
    assert values(labels) == [["7"]]


def test_the_whole_note_of_a_class_has_what_lies_between_its_windows(
    page, person, label, write_notes, labels
):
    note = f"Smokes {FILLER} between {FILLER} smoked"
    person.open(label(write_notes([note]), "--keywords", "smok*", "--classes", "yes,no", "-o", labels))
    assert "between" not in person.text()
    page.click("#whole")
    expect(page.locator("#sheet")).to_have_text(note)


@pytest.mark.parametrize("options", [["--label", "a,b"], ["--classes", "a,b"]])
def test_every_keyword_can_be_reached_and_the_buttons_stay_put(
    page, person, label, write_notes, labels, options
):
    long = [f"{word} 7 METs\n\n\n" * 12 + "last METs" for word in ("Peak", "Goal")]
    person.open(label(write_notes([*long, "Only 4 METs"]), "--keywords", "mets", *options, "-o", labels))
    places = []
    for _ in range(3):
        expect(page.locator("#text .keyword").first).to_be_in_viewport()
        assert page.locator("#pane").evaluate("pane => pane.scrollTop") == 0
        if person.text() in long:
            expect(page.locator("#hidden-below")).to_contain_text("more keywords")
            while page.locator("#hidden-below").is_visible():
                person.type("k")
                page.evaluate("new Promise(requestAnimationFrame)")
            expect(page.locator("#text .keyword").last).to_be_in_viewport()
            expect(page.locator("#hidden-above")).to_be_visible()
        person.token("METs").click()
        places.append([page.locator(each).bounding_box() for each in ("#confirm", "#skip", "#labels")])
        expect(page.locator("#confirm")).to_be_in_viewport(ratio=1)
        person.press("Enter" if "--label" in options else "1")
    assert places == places[:1] * 3


def test_most_of_the_letters_decide_the_direction(page, person, label, write_notes, labels):
    english, hebrew = "שלום 55 - 60 is the EF of this patient", "EF של החולה הוא 55 אחוזים"
    person.open(label(write_notes([english, hebrew]), "--keywords", "ef", "-o", labels))
    for _ in range(2):
        direction = page.locator("#text").evaluate("text => getComputedStyle(text).direction")
        assert direction == {english: "ltr", hebrew: "rtl"}[person.text()]
        if direction == "ltr":
            assert person.token("55").bounding_box()["x"] < person.token("60").bounding_box()["x"]
        person.press("s")


def test_the_model_learns_beside_the_note_and_train_reads_the_file(page, person, label, write_notes, labels):
    gold = {plain(each.text).text.strip(): each for each in demo.mets(300) if len(each.text.split()) < 18}
    server = person.open(label(write_notes(gold), "--keywords", "mets", "-o", labels))
    expect(page.locator("#no-card")).to_be_visible()
    server.answer(36, lambda text: gold[text].spans)
    person.open(server)
    expect(page.locator("#checks")).to_contain_text("of 6 random items right")
    expect(page.locator("#model .clinrex").first).to_contain_text("mets")
    origins = []
    person.press("s")
    for _ in range(6):
        origins.append(page.locator("#origin").text_content().split()[0])
        person.press("Enter")
    assert sorted(origins) == ["Drawn"] + ["Suggested"] * 5
    expect(page.locator("#bars span").first).to_be_visible()
    expect(page.locator("#verdict")).not_to_be_empty()

    model = labels.with_name("model.json")
    assert main(["train", "extractor", str(labels), "-o", str(model)]) == 0
    assert evaluate(clinrex.load(model), demo.mets(100, seed=1)).f1.value > 0.5
    assert clinrex.load(model).keywords == ("mets",)


def test_a_starting_model_suggests_at_once_and_its_edits_outlast_retraining(
    page, person, label, write_notes, labels
):
    start = labels.with_name("start.json")
    clinrex.Extractor(keywords="mets").fit(demo.mets(100)).model_.edit(veto="preceded by quokka").save(start)
    notes = write_notes([f"He {'then ' * (n % 15)}achieved 7 METs{'.' * (n // 15)}" for n in range(30)])
    server = person.open(label(notes, "--from", start, "-o", labels))
    assert person.marked() == ["7"]
    first = server.state()["progress"]["card"]
    server.answer(27, lambda text: [(at := text.index("7"), at + 1, "mets")])
    server.kill()

    retrained = person.open(label(notes, "-o", labels)).state()["progress"]["card"]
    assert retrained != first
    expect(page.locator("#model .clinrex").first).to_contain_text("quokka")


def test_a_template_is_labelled_once_and_its_copies_are_shown(page, person, label, write_notes, labels):
    person.open(
        label(write_notes([f"Peak: {n} METs" for n in range(5, 15)]), "--keywords", "mets", "-o", labels)
    )
    expect(page.locator("#alike-count")).to_contain_text("9 more items")
    page.locator("#text span").nth(3).click()
    shown = page.locator(".value").all_text_contents()
    person.press("Enter")
    expect(page.locator("#finished")).to_be_visible()
    assert values(labels) == [[each] for each in shown] and len(set(shown)) == 3
