"""A note's own date."""

import json
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from archehr import Note
from archehr.core.errors import InputError
from archehr.records import read_record
from tests.support.notes import document

FORMS = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y%m%d",
    "%Y-%m-%dT10:15",
    "%B %d, %Y",
    "%b. %d %Y",
    "%A, %d %B %Y",
    "%d-%b-%y",
    "%d%b%Y",
]


def dates(*headers):
    return [note.date for note in read_record([Note(text=f"{header}\n\nWell.") for header in headers])]


@given(
    st.dates(date(1990, 1, 1), date(2026, 12, 31)),
    st.sampled_from(FORMS),
    st.sampled_from(["Date: ", "DOS ", "**Visit date:** ", ""]),
)
def test_a_date_is_read_however_it_is_written(day, form, label):
    assert dates(f"DOB: 1948-02-01\n{label}{day:{form}}") == [day.isoformat()]


@given(
    st.dates(date(1990, 1, 1), date(2026, 12, 31)), st.sampled_from(["%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%m-%d-%y"])
)
def test_another_note_settles_day_and_month(day, form):
    assert dates(f"Date: {day:{form}}", f"Date: {date(2025, 1, 31):{form}}") == [day.isoformat(), "2025-01-31"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Date of birth: March 9, 1948", ""),
        ("Birth Date: 1948-03-09", ""),
        ("Ann Lee (b. 1948-03-09)", ""),
        ("Date of Admission: 2026-03-01\nDate of Discharge: 2026-03-09", "2026-03-09"),
        ("Admission Date:  2026-03-01       Discharge Date:   2026-03-09", "2026-03-09"),
        ("Admitted: 2026-03-01  Discharged: 2026-03-09", "2026-03-09"),
        ("Dates of service: 2026-03-01 to 2026-03-09", "2026-03-09"),
        ("Admit date: 2026-03-01\nDate: 2026-03-04\nExpected discharge date: 2026-03-09", "2026-03-04"),
        ("Discharge date: 2026-03-01\nDate of visit: 2026-03-09", "2026-03-09"),
        ("Printed: 2026-12-01\nSeen on March 9th, 2026", "2026-03-09"),
        ("DOB\tAdmitted\tDischarged\n1948-02-01\t2026-03-01\t2026-03-09", "2026-03-09"),
        ("Visit date\t2026-03-09\nProvider\tDr. Lee", "2026-03-09"),
        ("She had surgery on 2019-05-01.\nFollow up on 2026-05-04.", ""),
        ("Well.\nElectronically signed by Bo Cruz, MD on 2026-03-09", "2026-03-09"),
        ("Date: 3 March 2026 10:15", "2026-03-03"),
        ("Date: 03/04/2026\nDOB: 25/12/1950", "2026-04-03"),
        ("Date: 02/30/2026", ""),
        ("Ann Lee\n03/19/1950", ""),
        ("Follow-up appointment\nDate: 06/25/2026\n\nSigned: 03/19/2026", "2026-03-19"),
        ("Admitted\t03/14/2026\tDischarged\t03/19/2026", "2026-03-19"),
        ("Ann Lee MRN: 4455667   3/14/2026 - 3/19/2026   Mercy Hospital", "2026-03-19"),
        ("DOA: 14/03/2026\nDOD: 19/03/2026", "2026-03-19"),
        ("The Surgery\n12 High St\nLeeds\n\n19 March 2026\n\nDear Dr Patel,", "2026-03-19"),
        ("Progress Notes by Bo Cruz, MD at 3/19/2026 10:15 AM", "2026-03-19"),
        ("D: 03/19/2026 T: 03/20/2026", "2026-03-19"),
        *((f"{label}: 03/19/2026", "2026-03-19") for label in ("Clinic date", "Exam Date/Time", "Result date")),
        *((f"{label}: 03/19/2026", "2026-03-19") for label in ("Today's date", "Date of Surgery")),
    ],
)
def test_the_notes_own_date_is_chosen(header, expected):
    assert dates(header) == [expected]


def test_a_files_name_gives_a_date_but_never_the_birth_date():
    notes = [Note(name, "DOB: 2/1/48\nWell.") for name in ("lee_1948-02-01.txt", "lee_20260309.txt")]
    assert [note.date for note in read_record(notes)] == ["", "2026-03-09"]


@pytest.mark.parametrize(
    "others", [[], ["Date: 04/03/2026"], ["Date: 2026-03-20"], ["Date: 25/12/2020", "Date: 12/25/2020"]]
)
def test_what_the_record_does_not_settle_is_said_and_not_guessed(others, monkeypatch):
    notes = [Note(text=f"{header}\nWell.") for header in ["Date: 03/04/2026", *others]]
    first = read_record(notes)[0]
    assert first.date == "" and "2026-03-04 or 2026-04-03" in first.date_remark
    monkeypatch.setenv("ARCHEHR_DATE_ORDER", "day-first")
    assert read_record(notes)[0].date == "2026-04-03"
    monkeypatch.setenv("ARCHEHR_DATE_ORDER", "british")
    with pytest.raises(InputError, match="Unknown date_order"):
        read_record(notes)


def test_a_resource_is_dated_by_the_end_of_the_care_and_not_by_its_filing():
    stay = {"period": {"start": "2026-03-01", "end": "2026-03-09T10:00:00Z"}}
    resources = [
        document("a", context=stay, date="2026-06-01T10:00:00Z"),
        document("b", "Well.", context=stay, date="2026-03-04T10:00:00Z"),
        document("c", "Date of service: 03/04/2020\nWell.", date="2020-03-04T10:00:00Z"),
    ]
    assert [note.date for note in read_record(resources)] == ["2026-03-09", "2026-03-04", "2020-03-04"]


def test_every_date_of_the_shared_records(shared):
    folder = shared / "data/records/dev"
    notes = [note for patient in folder.glob("p*") for note in read_record(patient)]
    found = {Path(note.file).relative_to(folder).as_posix(): note.date for note in notes}
    assert found == json.loads((folder / "dates.json").read_text())
