import json
from dataclasses import replace

import archehr
from archehr.cli import main
from archehr.core.errors import CaseError
from archehr.data import SAMPLE
from archehr.drafting.drafts import Draft, DraftSentence
from archehr.readers import SENTENCE_CHARACTERS
from archehr.records.notes import Note, statements
from tests.support.scripted import Scripted, inputs

FILE, QUESTION = SAMPLE / "note.txt", "Why was my water pill stopped?"
TEXT = FILE.read_text("utf-8")


def test_the_command_gives_json_whose_offsets_give_back_the_text(capsys):
    assert main(["ask", "--note", str(FILE), "--question", QUESTION, "--json"]) == 0
    draft = json.loads(capsys.readouterr().out)
    cited = [citation for sentence in draft["sentences"] for citation in sentence["citations"]]
    assert draft["answered"] and any("chlorthalidone, which was stopped" in each["text"] for each in cited)
    assert all(TEXT[each["start"] : each["end"]] == each["text"] and each["file"] == str(FILE) for each in cited)
    assert sum(len(sentence["text"].split()) for sentence in draft["sentences"]) <= 75


def test_a_question_that_the_notes_dont_answer_gets_no_sentences():
    question = "What did the biopsy of my thyroid show?"
    assert archehr.ask(FILE, question).to_json()["sentences"] == []
    assert archehr.ask(FILE, question, always_answer=True).answered


def test_a_long_record_is_narrowed_and_a_superseded_note_is_marked():
    others = [
        Note(f"{n}.txt", f"Visit {n}. Her rash on the elbow is healing with cream, and she sleeps well. " * 3)
        for n in range(30)
    ]
    draft = archehr.ask([*others, Note("old.txt", TEXT, superseded=True)], QUESTION)
    assert sum(len(span.text.split()) for span in draft.read) <= 550
    (sentence,) = [sentence for sentence in draft.sentences if "chlorthalidone" in sentence.text]
    assert sentence.marks[0].startswith("superseded") and "SUPERSEDED" in repr(draft)


def test_a_models_sentences_are_checked_against_what_they_cite():
    model = Scripted("Her water pill was stopped for a low sodium. [3]\nHer sodium rose to 143 over four days. [4]")
    draft = archehr.ask(FILE, QUESTION, method="baseline", model=model)
    assert [[mark.partition(":")[0] for mark in sentence.marks] for sentence in draft.sentences] == [[], ["number"]]
    assert "CHECK number" in repr(draft)


def test_a_prompt_that_is_too_long_is_narrowed_again():
    def reply(request):
        if len(inputs(request).split()) > 130:
            raise CaseError("too_long", "Too long.")
        return "It was stopped. [1]"

    assert archehr.ask(FILE, QUESTION, method="baseline", model=Scripted(reply)).answered


CONDITIONAL = "Restart your water pill only if sodium is normal."


def test_a_reply_over_the_word_limit_keeps_its_last_sentence_whole():
    model = Scripted(f"Her sodium rose{' and rose' * 34}. [4]\n{CONDITIONAL} [3]")
    assert archehr.ask(FILE, QUESTION, method="baseline", model=model).sentences[-1].text == CONDITIONAL


def test_a_sentence_that_the_schema_cut_short_is_left_out():
    cut = ("As we said " * 30)[: SENTENCE_CHARACTERS - 24] + " restart your water pill"
    reply = {"sentences": [{"text": text, "citations": ["3"]} for text in ("It was stopped.", cut)]}
    assert archehr.ask(FILE, QUESTION, method="baseline", model=Scripted(json.dumps(reply))).text == "It was stopped."


def test_a_sentence_that_the_engine_stopped_in_is_left_out():
    model = Scripted("Her sodium rose over four days. " * 12 + "Restart your water pill")
    options = {"evidence.method": "all", "align.method": "closest"}
    draft = archehr.ask(FILE, QUESTION, model=model, options=options)
    assert draft.answered and "Restart" not in draft.text


def test_a_batch_goes_on_past_a_failure_and_is_saved_for_labelling(tmp_path):
    (tmp_path / "q.csv").write_text(f"id,question,note\na,{QUESTION},{FILE}\nb,Why was amlodipine started?,{FILE}\n")
    model = Scripted(lambda request: "" if "Why was amlodipine" in inputs(request) else "It was stopped. [6]")
    batch = archehr.ask_all(tmp_path / "q.csv", tmp_path / "out", method="baseline", model=model)
    assert (list(batch.drafts), list(batch.failures)) == (["a"], ["b"])
    assert all(file.stat().st_mode & 0o077 == 0 for file in batch.folder.iterdir())
    assert archehr.run("evidence", batch.folder, "all").predictions["a"][:2] == ["1", "2"]


def test_a_terminal_never_gets_a_notes_control_characters():
    draft = replace(archehr.ask(FILE, QUESTION), interpreted="Why\x1b[2J?")
    assert "\x1b" not in repr(draft)


def test_a_draft_cites_an_item_with_its_heading_and_never_a_header():
    text = "PRELIMINARY\nMRN: 4455667\nDate: 03/04/2026\n\nSTOP taking these\n\n1. Warfarin 5 mg daily"
    draft = archehr.ask(archehr.Note(text=text), "Should I take warfarin? What is my MRN?", always_answer=True)
    (sentence,) = [each for each in draft.sentences if "Warfarin" in each.text]
    assert sentence.text == "STOP taking these: Warfarin 5 mg daily." and sentence.marks[0].startswith("preliminary")
    assert [span.text for span in sentence.citations] == ["STOP taking these", "Warfarin 5 mg daily"]
    assert "4455667" not in draft.text and "2026-04-03" in draft.to_json()["unclear_dates"][0]["reason"]


def test_the_page_shows_a_note_once_where_a_label_and_its_sentence_are_both_cited():
    note = Note("a", "Allergies: Sulfa. Latex.")
    draft = Draft("Why?", "Why?", [DraftSentence(each.text, each.citations) for each in statements(note)], [note])
    (pieces,) = draft.panels()[0].notes.values()
    assert "".join(piece.text for piece in pieces) == note.text
