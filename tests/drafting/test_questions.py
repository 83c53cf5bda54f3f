"""Spreadsheets of questions, as people save them."""

import openpyxl
import pytest

from archehr.core.errors import InputError
from archehr.drafting.questions import read_questions
from archehr.records.notes import Note
from tests.support.notes import document, export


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


def inbox(folder, columns, cells, note="MRN: 0044556\nPatient: Ann Lee\nDOB: 3/14/1955\nWell."):
    (folder / "note.txt").write_text(note)
    (folder / "q.csv").write_text(f"question,note,{columns}\nWhy?,note.txt,{cells}\n")
    return folder / "q.csv"


@pytest.mark.parametrize("cell", ["44556.0", "４４５５６"])
def test_a_record_number_is_read_as_it_was_saved(cell, tmp_path):
    assert read_questions(inbox(tmp_path, "MRN", cell))


@pytest.mark.parametrize(
    "column", ["patient", "Patient ID", "PatientId", "pat_id", "MRN", "MR#", "Medical Record No.", "subject_id"]
)
def test_the_patient_column_is_honoured_under_its_usual_names(column, tmp_path):
    assert read_questions(inbox(tmp_path, column, "44556"))
    with pytest.raises(InputError, match="No note is for patient 99887"):
        read_questions(inbox(tmp_path, column, "99887"))


@pytest.mark.parametrize(
    ("columns", "cells"),
    [("MRN,Patient name", "44556,Bob Cruz"), ("Patient,MRN", "Ann Lee,99887"), ("MRN,DOB", "44556,1980-01-02")],
)
def test_every_patient_column_must_agree(columns, cells, tmp_path):
    assert read_questions(inbox(tmp_path, "Patient,MRN,DOB,Patient name", "Ann Lee,44556,1955-03-14,Ann Lee"))
    with pytest.raises(InputError, match="different patients"):
        read_questions(inbox(tmp_path, columns, cells))


def test_each_row_of_a_bulk_export_gets_its_own_patient(tmp_path):
    export(tmp_path, *(document(f"d{n}", patient=f"Patient/{n}") for n in range(12)))
    (tmp_path / "q.csv").write_text("question,note,patient\n" + "".join(f"Why?,export.ndjson,{n}\n" for n in range(12)))
    records = [notes for _, notes in read_questions(tmp_path / "q.csv").values()]
    assert [[note.id for note in notes] for notes in records] == [[f"d{n}"] for n in range(12)]


def test_a_sheet_that_is_not_read_is_named(tmp_path, capsys):
    (tmp_path / "note.txt").write_text("Well.")
    book = openpyxl.Workbook()
    for row in (["question", "note"], ["Why?", "note.txt"]):
        book.active.append(row)
    book.create_sheet("Tuesday").append(["How?", "note.txt"])
    book.save(tmp_path / "q.xlsx")
    assert len(read_questions(tmp_path / "q.xlsx")) == 1
    assert "sheet Tuesday" in capsys.readouterr().err
