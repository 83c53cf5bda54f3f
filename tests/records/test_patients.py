"""A record has one patient's notes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from archehr import Note
from archehr.core.errors import InputError
from archehr.records import read_record
from tests.support.notes import document

LABELS = [
    *("MRN: ", "MRN ", "mrn=", "MRN#", "MRN No: ", "MR#: ", "MR # ", "M.R.N. ", "Medical Record #: ", "Med Rec No. "),
    *("Medical record number (MRN): ", "**MRN:** ", "**MRN**: ", "MRN:\u00a0", "MRN:\n", "MRN\t", "| MRN | ", "MRN - "),
    *(
        "Patient ID: ",
        "NHS number: ",
        "Hospital No: ",
        "Unit No:   ",
        "(MRN ",
        "MRN: [",
        "CHI: ",
        "URN: ",
        "Hosp. No. ",
    ),
]


def record(*headers, patient=None):
    return read_record([Note(text=f"{header}\n\nWell.") for header in headers], patient)


def written(number, separator):
    return separator.join([str(number)[:3], str(number)[3:]])


@given(
    st.lists(st.sampled_from(LABELS), min_size=2, max_size=2),
    st.integers(10**6, 10**8),
    st.sampled_from(["", " ", "-", "\u00a0"]),
)
def test_record_numbers_are_compared_however_they_are_written(labels, number, separator):
    first = f"{labels[0]}{number}"
    assert len(record(first, labels[1] + written(number, separator))) == 2
    other = labels[1] + written(number + 1, separator)
    with pytest.raises(InputError, match="2 patients"):
        record(first, other)
    assert [note.file for note in record(first, other, patient=number + 1)] == ["note 2"]


@pytest.mark.parametrize(
    ("one", "other", "difference"),
    [
        ("Patient: Ann Lee", "Name: Bob Cruz", "the names"),
        ("Patient: Ann Lee", "Patient name: Amy Lee", "the names"),
        ("Patient: ANN LEE  DOB: 3/14/55", "Patient: Ann Lee  Date of birth: 2 May 1980", "the birth dates"),
        ("Ann Lee, DOB 3/14/55", "Bob Cruz, DOB 3/14/55", "the names"),
        ("DOB: 3/14/55", "DOB: 3/15/55", "the birth dates"),
        ("MRN: 4455667\nPatient: Ann Lee", "Patient: Bob Cruz", "the names"),
        ("MRN: 4455667\nPatient: Ann Lee", "MRN: 4455667\nPatient: Bob Cruz", "the names"),
        ("MRN: 4455667  DOB: 3/14/55", "MRN: 4455667  DOB: 5/2/80", "the birth dates"),
        ("Name\tMRN\nAnn Lee\t4455667", "Name\tMRN\nAnn Lee\t9988776", "the record numbers"),
        ("Last Name: Lee\nFirst Name: Ann", "Surname: Cruz\nForename: Bob", "the names"),
        ("Patient: ann lee", "Patient - Bob Cruz", "the names"),
        ("Name of patient: Ann Lee", "Name: Bob Cruz", "the names"),
        ("Born 6 May 1961", "DOB: 3/14/55", "the birth dates"),
        ("Name: Ann Lee  DOB: 3/14/55  MRN: 4455667", "Name: Ann Lee  DOB: 3/14/55  MR# 9988776", "the record numbers"),
        ("MRN: A4455667", "MRN: B4455667", "the record numbers"),
    ],
)
def test_notes_that_disagree_are_refused_with_what_differs(one, other, difference):
    with pytest.raises(InputError, match=difference):
        record(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Patient: Lee, Ann M.  DOB: 03/04/1955", "Name: Ms. Ann Lee  DOB: 4 March 1955"),
        ("Name: Ann Lee  DOB: 3/14/55  NHS No: 943 476 5919", "Name: Ann Lee  DOB: 3/14/55  Hospital No: K123456"),
        ("Patient: José Peña", "PATIENT: PENA, JOSE"),
        ("MRN: 4455667 64 M", "MRN 004455667 2026-03-09"),
        ("MRN: 4455667\nPatient: Robert Cruz", "MRN: 4455667\nPatient: Bob Cruz"),
        ("MRN: 4455667  Patient ID: 123456", "MRN: 4455667\nMother's MRN: 9988776"),
        ("Patient: Ann Lee", "Pt: Tolerating diet\nMR: moderate"),
        ("Patient: Ann Lee", "Well.\n\nMedications:\nName: Warfarin Sodium"),
    ],
)
def test_one_patient_written_two_ways_is_one(one, other):
    assert [note.problem for note in record(one, other)] == ["", ""]


@pytest.mark.parametrize(
    "text",
    [
        "MRN: 4455667\nWell.\n\nMR# 9988776\nUnwell.",
        "Ward list\n\nName       MRN       Plan\nAnn Lee    4455667   Home\nBob Cruz   9988776   Stay",
        "<table><tr><th>Patient<th>Plan<tr><td>Ann Lee<td>Home<tr><td>Bob Cruz<td>Stay</table>",
        "patient_id;text\n1;Stop it.\n2;Double it.",
    ],
)
def test_a_note_about_several_patients_is_not_read(text):
    with pytest.raises(InputError, match=r"No note could be read.*patients"):
        read_record(Note(text=text))


def test_a_prefix_chooses_only_one_patient_and_never_cuts_a_number():
    resources = [document(id, patient=f"Patient/{id}") for id in ("3af3708d-41f1", "3af9ab02-dc52", "10017")]
    assert [note.id for note in read_record(resources, "3af3")] == ["3af3708d-41f1"]
    with pytest.raises(InputError, match="any of 2 patients"):
        read_record(resources, "3af")
    with pytest.raises(InputError, match="No note is for patient 1001"):
        read_record(resources, 1001)


def test_one_id_on_two_servers_is_two_patients():
    resources = [document(host, patient=f"https://{host}.example/Patient/1") for host in "ab"]
    with pytest.raises(InputError, match="the servers"):
        read_record(resources)
    assert [note.id for note in read_record(resources, "https://b.example/Patient/1")] == ["b"]


def test_a_note_that_was_filed_under_another_patient_is_not_read():
    patient = {"resourceType": "Patient", "id": "1", "name": [{"given": ["Ann"], "family": "Lee"}]}
    own, misfiled = read_record([patient, document("a"), document("b", "Patient: Bob Cruz\nDouble it.")])
    assert own.text and not misfiled.text and "Ann Lee and Bob Cruz" in misfiled.problem
