"""Gathering a record from files, zips, FHIR and memory."""

import zipfile
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

import archehr
from archehr.core.errors import InputError
from archehr.data import SAMPLE
from archehr.records import read_record, sources
from archehr.records.notes import Note
from tests.support.notes import document, encoded, export, read_quotes

NOTE = (SAMPLE / "note.txt").read_text("utf-8")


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
        "": "not a whole PDF",
    }
    assert all(reason in notes[id].problem and not notes[id].text for id, reason in reasons.items())
    assert [notes[id].superseded for id in ("old", "new")] == [True, False]


def test_an_attachment_keeps_its_declared_charset(tmp_path):
    file = export(tmp_path, document("a", "5 µg".encode("utf-16-le"), kind="text/plain; charset=UTF-16LE"))
    assert read_record(file)[0].text == "5 µg"


def test_a_record_over_the_limit_is_refused():
    with pytest.raises(InputError, match="over the limit"):
        read_record([Note(f"{number}.txt", "Well.") for number in range(5001)])


def test_a_file_that_is_named_and_not_read_is_listed(tmp_path):
    files = {
        "a.txt": b"Well.",
        "fax.tif": b"II*\0",
        "lab.txt": b"MSH|^~\\&|LAB",
        "old.doc": b"\xd0\xcf\x11\xe0",
        "b.json": b"{",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    problems = [note.problem for note in read_record([tmp_path / name for name in files])]
    reasons = ["", "scan", "HL7", "Office format", "not valid JSON"]
    assert [bool(each) for each in problems] == [False, True, True, True, True]
    assert all(reason in problem for reason, problem in zip(reasons, problems, strict=True))


def test_zips_are_read_within_folders_and_zips(tmp_path):
    with zipfile.ZipFile(tmp_path / "inner.zip", "w") as inner:
        inner.writestr("a/b/visit.html", "<p>Well.</p>")
    (tmp_path / "record").mkdir()
    with zipfile.ZipFile(tmp_path / "record/outer.zip", "w") as outer:
        outer.write(tmp_path / "inner.zip", "inner.zip")
    (note,) = read_record(tmp_path / "record")
    assert (note.file, note.text) == (str(tmp_path / "record/outer.zip/inner.zip/a/b/visit.html"), "Well.")


def test_a_zip_that_unpacks_to_too_much_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_SOURCE_BYTES", 10_000)
    monkeypatch.setattr(sources, "read_document", lambda *_: pytest.fail("It was read."))
    with zipfile.ZipFile(tmp_path / "notes.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(20):
            archive.writestr(f"{number}.txt", "Well. " * 100)
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        read_record(tmp_path / "notes.zip")


@pytest.mark.parametrize(
    ("content", "message"),
    [("[" * 100_000, "nested too deeply"), ("9" * 5000, "too many digits")],
    ids=["deep", "long"],
)
def test_outlandish_json_gets_a_message(content, message, tmp_path):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(InputError, match=message):
        read_record(tmp_path / "a.json")


def test_notes_and_resources_in_memory_are_read_like_files():
    text = "MRN: 4455667\r\n\r\nStop warfarin.\r\n"
    own, resource = read_record([archehr.Note(text=text, date=date(2026, 3, 9), patient=1), document("a")])
    assert (own.text, own.date, resource.id) == (text, "2026-03-09", "a")
    assert read_quotes(archehr.Note(text="<p>Stop <s>aspirin</s> warfarin.</p>")) == ["Stop warfarin."]
    assert read_quotes({"resourceType": "Bundle", "entry": [{"resource": document("a")}]}) == ["Continue Lasix."]
    with pytest.raises(InputError, match="2 patients"):
        read_record([archehr.Note(text=text), archehr.Note(text="MRN: 9988776\nWell.")])
    with pytest.raises(InputError, match=r"Note\(text="):
        read_record(archehr.Note("Stop warfarin today."))


def test_a_bulk_exports_files_refer_to_each_other(tmp_path):
    by_url = {"content": [{"attachment": {"url": "https://ehr.example/Binary/b"}}]}
    export(tmp_path, document("a") | by_url, document("other", patient="Patient/2"), name="DocumentReference.ndjson")
    binary = {"resourceType": "Binary", "id": "b", "contentType": "text/rtf", "data": encoded(r"{\rtf1 Stop it.}")}
    export(tmp_path, binary, name="Binary.ndjson")
    number = {"type": {"coding": [{"code": "MR"}]}, "value": "4455667"}
    export(tmp_path, {"resourceType": "Patient", "id": "1", "identifier": [number]}, name="Patient.ndjson")
    (tmp_path / "letter.txt").write_text("MRN: 445-5667\nWell.")
    assert (
        sorted(read_quotes(tmp_path, "4455667")) == sorted(read_quotes(tmp_path, "Patient/1")) == ["Stop it.", "Well."]
    )


def test_another_rendering_of_the_same_text_is_read_once():
    renderings = [document("a", *each)["content"][0] for each in [("Stop\nit.",), ("<p>Stop it.</p>", "", "text/html")]]
    assert [note.id for note in read_record(document("a") | {"content": renderings})] == ["a"]


def test_a_report_and_a_document_with_one_id_are_two_notes():
    report = {"resourceType": "DiagnosticReport", "id": "a", "status": "partial", "subject": {"reference": "Patient/1"}}
    notes = read_record([document("a", status="superseded"), report | {"conclusion": "No fracture."}])
    assert [(note.superseded, note.preliminary) for note in notes] == [(True, False), (False, True)]


FIELDS = "id subject reference content attachment data url context period end relatesTo code target contained type"
JSON = st.recursive(
    st.sampled_from([None, 1, True, "", "#p", "replaces", "Binary/1", "\ud800", "U3RvcA=="]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=3),
)


@given(st.dictionaries(st.sampled_from(FIELDS.split()), JSON, max_size=3))
def test_a_malformed_resource_is_read_or_gets_a_message(fields):
    try:
        notes = read_record(document("a") | fields)
    except InputError as error:
        assert str(error).encode()
    else:
        assert all(bool(note.text) != bool(note.problem) and note.label.encode() for note in notes)


def test_a_conclusion_and_a_compositions_sections_are_read():
    report = {"resourceType": "DiagnosticReport", "presentedForm": [{"data": encoded("CT done. No PE.")}]}
    assert read_quotes(report | {"conclusion": "No PE."}) == ["CT done.", "No PE."]
    assert read_quotes(report | {"conclusion": "A nodule."})[-1] == "A nodule."
    section = {"title": "Stop", "text": {"div": "<div>Warfarin</div>"}}
    assert read_quotes({"resourceType": "Composition", "section": [section]}) == ["Stop: Warfarin"]
