"""Reading notes, FHIR and spreadsheets as people save them, and splitting notes."""

import base64
import json
import textwrap
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from archehr.core.errors import InputError
from archehr.data import SAMPLE
from archehr.drafting.inbox import read_questions
from archehr.records import read_record, read_source
from archehr.records.notes import Note, split_note
from archehr.text.quantities import quantities

NOTE = (SAMPLE / "note.txt").read_text("utf-8")


def split(text):
    return [" ".join(span.text.split()) for span in split_note(Note("note.txt", text))]


def document(id, text="Continue Lasix.", patient="Patient/1", kind="text/plain", **more):
    data = base64.b64encode(text if isinstance(text, bytes) else text.encode()).decode()
    content = [{"attachment": {"contentType": kind, "data": data}}]
    return {
        "resourceType": "DocumentReference",
        "id": id,
        "subject": {"reference": patient},
        "content": content,
        **more,
    }


def export(folder, *documents, name="export.ndjson"):
    (folder / name).write_text("\n".join(map(json.dumps, documents)))
    return folder / name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Take 0.5 mg p.o. b.i.d. with food. Call us.", ["Take 0.5 mg p.o. b.i.d. with food.", "Call us."]),
        ("Ativan 0.5 mg p.o. b.i.d. Stop if drowsy.", ["Ativan 0.5 mg p.o. b.i.d.", "Stop if drowsy."]),
        ("He got i.v. Lasix. It helped.", ["He got i.v. Lasix.", "It helped."]),
        ("Seen by Dr. ___ on ___. ___ was consulted.", ["Seen by Dr. ___ on ___.", "___ was consulted."]),
        ("Saw [**Name (NI) Jr. 12**] today. No pain.", ["Saw [**Name (NI) Jr. 12**] today.", "No pain."]),
        ("C. diff was neg. Grew E. coli in urine.", ["C. diff was neg.", "Grew E. coli in urine."]),
        (
            'She said "it hurts." We gave ice (twice). Better.',
            ['She said "it hurts."', "We gave ice (twice).", "Better."],
        ),
        (
            "MEDICATIONS:\n1. Aspirin 81 mg daily\n2. Senna 8.6 mg\n",
            ["MEDICATIONS:", "Aspirin 81 mg daily", "Senna 8.6 mg"],
        ),
        (
            "1. Aspirin 81 mg daily 2. Senna 8.6 mg q.h.s. 3. Lasix 20 mg",
            ["Aspirin 81 mg daily", "Senna 8.6 mg q.h.s.", "Lasix 20 mg"],
        ),
        ("PLAN\n• Rest\n- Ice\n* No lifting", ["PLAN", "Rest", "Ice", "No lifting"]),
        (
            "aspirin 81 mg oral tablet\nlisinopril 10 mg oral tablet",
            ["aspirin 81 mg oral tablet", "lisinopril 10 mg oral tablet"],
        ),
        ("There was no\nevidence of a clot.", ["There was no evidence of a clot."]),
        ("Neck: JVD 8 cm\nLungs: clear\n-----\n", ["Neck: JVD 8 cm", "Lungs: clear"]),
    ],
)
def test_splitting(text, expected):
    assert split(text) == expected


@given(st.integers(40, 110))
def test_hard_wrapping_changes_no_sentence(width):
    prose = " ".join(NOTE.split("\n\n")[3].split())
    assert split(textwrap.fill(prose, width, break_on_hyphens=False)) == split(prose)


@given(
    st.lists(st.sampled_from([*'.!?\n \t•-:()"é\x0c', "Dr.", "1. ", "p.o.", "He", "mg", "[**", "**]", "\n\n"])).map(
        "".join
    )
    | st.text()
)
def test_spans_are_ordered_trimmed_and_lose_no_word(text):
    spans = split_note(Note("note.txt", text))
    ends = [0, *(position for span in spans for position in (span.start, span.end))]
    assert ends == sorted(ends) and all(span.text == span.text.strip() != "" for span in spans)
    assert sum(span.text.count("mg") for span in spans) == text.count("mg")


@given(st.integers(0, 10**6), st.sampled_from(["{}", "{:,}", "{}.0", "x{}"]))
def test_a_number_is_read_however_it_is_written(number, form):
    assert [each.number for each in quantities(f"It was {form.format(number)} then.")] == [number]


def test_every_span_of_the_shared_notes_gives_back_its_text(shared):
    for file in (shared / "notes").glob("*.txt"):
        text = file.read_text("utf-8")
        assert all(text[span.start : span.end] == span.text for span in split_note(*read_source(file)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_note_reads_the_same_however_it_is_saved(encoding, tmp_path):
    with zipfile.ZipFile(tmp_path / "notes.zip", "w") as archive:
        archive.writestr("a/note.TXT", NOTE.replace("\n", "\r\n").encode(encoding))
    assert [(note.text, note.date) for note in read_record(tmp_path / "notes.zip")] == [(NOTE, "2026-03-09")]


def test_patients_are_never_mixed(tmp_path):
    file = export(tmp_path, document("a"), document("b", "Stop it.", "Patient/2"), document("c", patient="urn:uuid:1"))
    (tmp_path / "loose.txt").write_text("Start heparin.")
    with pytest.raises(InputError, match=r"1 \(2 notes\), 2 \(1 notes\)"):
        read_record(file)
    with pytest.raises(InputError, match="No note is for patient 3"):
        read_record(file, 3)
    assert [note.id for note in read_record(tmp_path, "Patient/1") if note.text] == ["a", "c"]


def test_each_note_that_is_not_read_says_why(tmp_path):
    by_url = document("url") | {"content": [{"attachment": {"url": "http://localhost:9/Binary/1"}}]}
    broken = document("broken") | {"content": [{"attachment": {"data": "***"}}]}
    replacement = document(
        "new", "Stop Lasix.", relatesTo=[{"code": "replaces", "target": {"reference": "DocumentReference/old"}}]
    )
    export(
        tmp_path,
        document("old"),
        document("wrong", "Give heparin."),
        by_url,
        broken,
        document("pdf", kind="application/pdf"),
    )
    bundle = {
        "resourceType": "Bundle",
        "entry": [{"resource": document("wrong", docStatus="entered-in-error")}, {"resource": replacement}],
    }
    export(tmp_path, bundle, name="later.json")
    (tmp_path / "scan.pdf").write_bytes(b"%PDF")
    notes = {note.id: note for note in read_record(tmp_path)}
    reasons = {
        "wrong": "entered in error",
        "url": "never fetches",
        "broken": "base64",
        "pdf": "application/pdf",
        "": "not a text",
    }
    assert all(reason in notes[id].problem and not notes[id].text for id, reason in reasons.items())
    assert [notes[id].superseded for id in ("old", "new")] == [True, False]


def test_an_attachment_keeps_its_declared_charset(tmp_path):
    file = export(tmp_path, document("a", "5 µg".encode("utf-16-le"), kind="text/plain; charset=UTF-16LE"))
    assert read_record(file)[0].text == "5 µg"


def test_a_record_over_the_limit_is_refused():
    with pytest.raises(InputError, match="over the limit"):
        read_record([Note(f"{number}.txt", "Well.") for number in range(5001)])


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("q.csv", 'id,question,note\n7,"Why, doctor?",note.txt\n', "utf-8-sig"),
        ("q.csv", "Inbox for März\r\n\r\nID;Question;Note\r\n7;Why, doctor?;note.txt\r\n;;\r\n", "windows-1252"),
        ("q.txt", "id\tquestion\tnote\n7\tWhy, doctor?\tnote.txt\n", "utf-16"),
        ("q.jsonl", '\n{"id": 7, "Question": "Why, doctor?", "note": ["note.txt"]}\n', "utf-8"),
    ],
)
def test_questions_read_the_same_however_they_are_saved(name, content, encoding, tmp_path):
    (tmp_path / "note.txt").write_text("Well.")
    (tmp_path / name).write_bytes(content.encode(encoding))
    assert read_questions(tmp_path / name) == {"7": ("Why, doctor?", [Note(str(tmp_path / "note.txt"), "Well.")])}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question,note\nWhy, doctor?,note.txt", "row 2: more cells"),
        ("question,note\nWhy?,gone.txt", "row 2: .*gone.txt: no such file"),
        ("question,note\n,note.txt", "row 2: The question has no words"),
        ('question,note\n"Why?,note.txt\nHow?,note.txt', "not valid CSV"),
        ("id,question,note\n1,Why?,note.txt\n1,How?,note.txt", "row 3: the id 1 is used twice"),
        ("query,file\nWhy?,note.txt", "no header with the columns question and note"),
    ],
)
def test_a_wrong_row_is_named(content, message, tmp_path):
    (tmp_path / "note.txt").write_text("Well.")
    (tmp_path / "q.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_questions(tmp_path / "q.csv")
