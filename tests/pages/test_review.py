"""The review view, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import archehr
from archehr.core.errors import InputError
from archehr.data import SAMPLE
from archehr.drafting.drafts import Draft, DraftSentence
from archehr.drafting.inbox import Batch
from archehr.records.notes import Note, Span
from tests.support.scripted import Scripted, ids

MARKUP = "<img src=x onerror=\"document.title='ran'\"></script> {{ 7 * 7 }} $a$ &amp;"
NOTE = Note(MARKUP, f"Stop Lasix. {MARKUP}\nRecheck K.")
LAST = Span(NOTE, len(NOTE.text) - 10, len(NOTE.text))
DRAFT = Draft(
    MARKUP, MARKUP, [DraftSentence(MARKUP, (Span(NOTE, 0, 11),)), DraftSentence("Later.", (LAST,), (MARKUP,))], [NOTE]
)


@pytest.fixture(scope="module")
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_context(offline=True).new_page()


@pytest.mark.parametrize("in_jupyter", [False, True])
def test_pointing_and_tabbing_light_the_evidence_and_text_stays_text(in_jupyter, page, tmp_path):
    requests, file = [], archehr.review(DRAFT).save(tmp_path / "review.html")
    if in_jupyter:
        file.write_text(DRAFT._repr_html_())
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    view = page.frames[-1]
    view.locator(".line").first.click()
    expect(view.locator(".evidence.lit")).to_have_text(["Stop Lasix."])
    page.keyboard.press("Tab")
    expect(view.locator(".evidence.lit")).to_have_text(["Recheck K."])
    view.locator(".note").hover()
    view.locator(".line").first.hover()
    expect(view.locator(".evidence.lit")).to_have_text(["Stop Lasix."])
    assert view.locator(".note").text_content() == NOTE.text and view.locator("img").count() == 0
    assert requests == [file.as_uri()]


def test_an_inbox_shows_every_question_with_its_patient_and_state(page, tmp_path):
    cited, other = Note("a.txt", "Stop Lasix.", patient="4455667"), Note("b.txt", "Recheck K.")
    ready = Draft("Why?", "Why?", [DraftSentence("Stop.", (Span(cited, 0, 11),))], [cited, other])
    drafts = {"1": ready, "2": DRAFT, "3": Draft("When?", "When?", notes=[other])}
    batch = Batch(drafts, {"4": "The server failed."}, {"4": (MARKUP, [cited])})
    page.goto(archehr.review(batch).save(tmp_path / "inbox.html").as_uri())
    assert page.locator("summary .state").all_text_contents() == ["failed", "declined", "marked", "ready"]
    assert page.locator(".counts").inner_text() == "4 questions: 1 failed 1 declined 1 marked 1 ready"
    failed, last = page.locator(".panel").first.text_content(), page.locator(".panel").last.text_content()
    assert all(part in failed for part in (MARKUP, "4455667", "The server failed."))
    assert "Not shownb.txt" in last


def test_a_notes_label_scrolls_away_with_it(page, tmp_path):
    notes = [Note(name, "Stop Lasix.\n\n" * 60, superseded=name == "old") for name in ("old", "new")]
    draft = Draft("Why?", "Why?", [DraftSentence("Stop.", tuple(Span(note, 0, 11) for note in notes))], notes)
    page.goto(archehr.review(draft).save(tmp_path / "review.html").as_uri())
    page.locator(".notes").evaluate("notes => notes.scrollTop = notes.scrollHeight")
    expect(page.get_by_text("SUPERSEDED")).not_to_be_in_viewport()
    expect(page.locator(".notes h2").last).to_be_in_viewport()


def test_two_runs_stand_beside_the_reference_worst_first_with_their_prompts(page, tmp_path):
    runs = [
        archehr.run("evidence", None, *choice, cases="21-25")
        for choice in (["bm25"], ["zero_shot", Scripted(ids("2"))])
    ]
    page.goto(archehr.review(runs[0].folder, runs[1]).save(tmp_path / "runs.html").as_uri())
    scores = [float(title.split()[2]) for title in page.locator(".panel > summary").all_text_contents()]
    first = page.locator(".panel").first
    assert len(scores) == 5 and scores == sorted(scores)
    assert [title.split()[0] for title in first.locator(".answer h2").all_text_contents()] == [
        "bm25",
        "zero_shot",
        "Reference",
    ]
    assert "List the note sentences" in first.locator(".call pre").first.text_content()


@pytest.mark.parametrize("task", ["interpret", "answer", "align", "cited"])
def test_every_task_has_a_view(task):
    run = archehr.run(task, cases="21")
    assert "Reference" in archehr.review(run).html()
    with pytest.raises(InputError, match="is not the data"):
        archehr.review(run, data=SAMPLE / "dev")
