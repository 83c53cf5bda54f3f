"""The shared inputs that are known to trip readers, each with its right result."""

import pytest

from archehr.core.errors import InputError
from archehr.drafting.questions import read_questions
from archehr.records import read_record
from tests.support.notes import read_quotes

STOP = [
    f"STOP taking these medications: {drug}" for drug in ("Ibuprofen 400 mg three times daily", "Warfarin 5 mg daily")
]


@pytest.fixture
def faults(shared):
    return shared / "faults"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("notes/stop_list_blank_lines.txt", STOP),
        ("notes/stop_list_no_colon.txt", STOP),
        ("notes/plus_minus.txt", [f"Review of systems: {each}" for each in ("+ cough", "- fever", "- chest pain")]),
        ("notes/fields.txt", ["Penicillin allergy: No", "Latex allergy confirmed in 2024"]),
        ("notes/abbreviations.txt", ["Do not inc. Lantus above 20 units.", "Pt. to see Gen. Surg. next week."]),
        (
            "notes/full_stop_after_unit.txt",
            ["We started oxycodone 5 mg.", "I have told her pharmacist.", "Take 1 tab. p.o. b.i.d. with food."],
        ),
        ("notes/note.html", ["See us in a week."]),
        ("fhir/binary.json", ["Warfarin was stopped after the nosebleed."]),
        ("fhir/diagnostic_report.json", ["Chest CT is ordered.", "CT shows a 9 mm nodule in the right upper lobe."]),
        ("fhir/absolute_subject.ndjson", ["Take warfarin every day.", "Stop warfarin today."]),
        ("fhir/two_attachments.json", ["Continue warfarin every day.", "Stop warfarin today."]),
        ("fhir/html_attachment.json", ["Warfarin; 5; 2 mg", "Platelets 40 x10^9/L"]),
    ],
)
def test_quotes(faults, name, expected):
    assert read_quotes(faults / name) == expected


@pytest.mark.parametrize(
    "name", ["notes/mrn_markdown", "notes/mrn_spaced", "notes/export.csv", "fhir/contained_patients.ndjson"]
)
def test_two_patients_are_refused(faults, name):
    with pytest.raises(InputError, match="2 patients"):
        read_record(faults / name)


def test_the_patient_that_is_named_is_the_only_one_read(faults):
    assert read_quotes(faults / "notes/mrn_patient_flag", "4455667") == ["Stop warfarin today."]
    with pytest.raises(InputError, match="No note is for patient 9988776"):
        read_questions(faults / "notes/patient_column/q.csv")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("us_dates", ["2024-01-05", "2026-03-09"]),
        ("dob_as_date", ["2024-01-05", "2026-03-09"]),
        ("discharge.txt", ["2026-11-07"]),
        ("changing_dose", ["2026-03-02", "2026-05-04", "2026-08-10"]),
    ],
)
def test_dates(faults, name, expected):
    assert [note.date for note in read_record(faults / "notes" / name)] == expected


def test_the_discharge_summarys_doses_and_rows_keep_their_headings(faults):
    quotes = read_quotes(faults / "notes/discharge.txt")
    assert [quote for quote in quotes if "Metoprolol" in quote] == [
        "MEDICATIONS ON ADMISSION: Metoprolol succinate 25 mg daily",
        "DISCHARGE MEDICATIONS: CHANGE how you take: Metoprolol succinate 50 mg PO daily",
    ]
    assert "LABS: Test: Potassium; 11/02: 4.9; 11/03: 5.8; 11/07: 4.4; Ref range: 3.5-5.0 mmol/L" in quotes
    assert not any("7741203" in quote or "Okafor" in quote for quote in quotes)


def test_a_note_is_replaced_by_its_full_url(faults):
    assert [note.superseded for note in read_record(faults / "fhir/replaces_uuid.json")] == [True, False]


def test_no_row_of_a_workbook_is_lost(faults):
    assert [len(read_questions(faults / f"sheets/{name}.xlsx")) for name in ("stale_dimension", "two_sheets")] == [5, 6]
    with pytest.raises(InputError, match="damaged"):
        read_questions(faults / "sheets/broken_sheet.xlsx")
