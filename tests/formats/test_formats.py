"""Every format gives the same note, or the reason that it gives none."""

import io
import zipfile
from html import escape
from pathlib import Path

import docx
import numpy as np
import pytest
from docx.oxml import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from archehr.core.errors import InputError
from archehr.formats import MEDIA_TYPES, read_document
from archehr.records import read_record
from archehr.records.notes import statements
from tests.support.notes import document, encoded, quotes, read_quotes

FOLDER = Path(__file__).parent / "discharge"
FILES = sorted(file for file in FOLDER.iterdir() if file.suffix)
every_format = pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)


def sentences(source):
    (note,) = read_record(source)
    return [([heading.reading for heading in each.segment.headings], each.text) for each in statements(note)]


def test_the_summary_is_read_as_it_is_meant():
    found = read_quotes(FOLDER / "note.txt")
    assert len(found) == 23
    assert "Discharge Medications: STOP taking these medications: Lisinopril 20 mg daily" in found
    assert "Labs: Test: Ferritin; 11/07: 42; Ref range: >30 µg/L" in found
    assert found[-2:] == [
        "What Happens Next: Call 911 for: Black stools",
        "What Happens Next: CT of the chest in 6 months",
    ]


@every_format
def test_each_format_gives_the_same_sentences_under_the_same_headings(file):
    (note,) = read_record(file)
    assert (note.date, note.patient) == ("2026-11-07", "0044 55667")
    assert sentences(file) == sentences(FOLDER / "note.txt")
    for statement in statements(note):
        cited = [span.to_json() for span in statement.citations]
        assert all(note.text[each["start"] : each["end"]] == each["text"] for each in cited)
        assert all(word.strip(":;.") in statement.text for word in cited[-1]["text"].split())


@every_format
def test_each_format_is_read_in_a_zip_an_attachment_and_a_cda_body(file, tmp_path):
    content, kind = file.read_bytes(), MEDIA_TYPES[file.suffix]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(f"record/{file.name.upper()}", content)
    body = f'<nonXMLBody><text mediaType="{kind}" representation="B64">{encoded(content)}</text></nonXMLBody>'
    (tmp_path / "a.xml").write_text(
        f'<ClinicalDocument xmlns="urn:hl7-org:v3"><component>{body}</component></ClinicalDocument>'
    )
    for source in (tmp_path / "a.zip", tmp_path / "a.xml", document("a", content, kind=kind)):
        assert sentences(source) == sentences(file)


@every_format
@settings(max_examples=25)
@given(data=st.data())
def test_a_damaged_file_is_read_or_gets_a_reason(file, data):
    content = file.read_bytes()
    start, length = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 200))
    try:
        text = read_document(
            content[:start] + data.draw(st.binary(max_size=4)) + content[start + length :], MEDIA_TYPES[file.suffix]
        ).text
    except InputError as error:
        assert str(error).startswith("it")
    else:
        assert text.encode() and isinstance(quotes(text), list)


def as_rtf(kept, struck):
    def escaped(text):
        return "".join(f"\\u{ord(each)}?" for each in text)

    return rf"{{\rtf1 {escaped(kept)}{{\strike {escaped(struck)}}}\par}}".encode()


def as_docx(kept, struck):
    made, file = docx.Document(), io.BytesIO()
    made.add_paragraph(kept).add_run(struck).font.double_strike = True
    made.save(file)
    return file.getvalue()


def as_html(kept, struck):
    return f"<p>{escape(kept)}<span style='TEXT-DECORATION: line-through'>{escape(struck)}</span>".encode()


@settings(max_examples=40)
@given(st.sampled_from([as_rtf, as_docx, as_html]), *[st.text("aZ5µ≥<>&{}\\\"'é", min_size=1)] * 2)
def test_text_survives_and_struck_text_does_not(write, kept, struck):
    assert read_document(write(kept, struck)).text == kept


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>Take 5 mg<span hidden> 50</span><!-- 500 --><script>5000</script>", ["Take 5 mg"]),
        ("<div>STOP<br>Advil<br>Aleve</div>", ["STOP: Advil", "STOP: Aleve"]),
        ("<p>" + "<font>" * 5000 + "Well.", ["Well."]),
        ("<table><tr><td><h2>STOP</h2><p>Advil<td><h2>START</h2><p>Lasix</table>", ["STOP: Advil", "START: Lasix"]),
        (
            "<table><tr><th>Do<th>Drug<tr><td rowspan=2>Stop<td>Advil<tr><td>Aleve</table>",
            ["Do: Stop; Drug: Advil", "Do: Stop; Drug: Aleve"],
        ),
        (
            "<table><tr><th>Drug<th>Dose<tr><td colspan=2>STOP<tr><td>Advil<td>1 g</table>",
            ["STOP: Drug: Advil; Dose: 1 g"],
        ),
        ("<table><tr><th>Drug<th>Old<th>New<tr><td>Lasix<td><s>20</s><td>40</table>", ["Drug: Lasix; New: 40"]),
        ("<p><input type=checkbox> Restart warfarin", ["☐ Restart warfarin"]),
    ],
    ids=range(8),
)
def test_html(html, expected):
    assert quotes(read_document(html.encode(), "text/html").text) == expected


def test_markdown_keeps_signs():
    assert quotes(read_document(b"Symptoms:\n+ cough\n- fever", "text/markdown").text) == [
        "Symptoms: + cough",
        "Symptoms: - fever",
    ]


def test_tracked_changes_are_accepted():
    made, file = docx.Document(), io.BytesIO()
    changes = "<w:del><w:r><w:delText>5</w:delText></w:r></w:del><w:ins><w:r><w:t>2</w:t></w:r></w:ins>"
    runs = f'{changes}<w:r><w:sym w:font="Symbol" w:char="F06D"/><w:t>g</w:t></w:r>'
    made.element.body.insert(0, parse_xml(f"<w:p {docx.oxml.ns.nsdecls('w')}>{runs}</w:p>"))
    made.save(file)
    assert read_document(file.getvalue()).text == "2µg"
    assert read_document(rb"{\rtf1{\header MRN 4455667}{\deleted 5}{\v 9}2 mg}").text == "MRN 4455667\n\n2 mg"


@pytest.mark.parametrize("size", [10, 12, 14])
def test_the_rows_of_a_single_spaced_pdf_table_stay_apart(size, tmp_path):
    figure, rows = Figure(figsize=(4, 2)), [["Test", "3/5", "3/9"], ["Sodium", "118", "134"], ["Urea", "30", "21"]]
    for height, row in zip((0.6, 0.5, 0.4), rows, strict=True):  # 14.4 points apart
        for left, cell in zip((0.1, 0.4, 0.6), row, strict=True):
            figure.text(left, height, cell, size=size)
    figure.savefig(tmp_path / "a.pdf")
    assert read_record(tmp_path / "a.pdf")[0].text.splitlines() == ["\t".join(row) for row in rows]


def test_a_pdf_keeps_its_italics_and_lists_its_scanned_pages(tmp_path):
    typed, scanned = Figure(), Figure()
    typed.text(0.1, 0.9, "Do not restart warfarin.", style="italic")
    typed.text(0.3, 0.3, "COPY", rotation=45)
    scanned.add_axes((0, 0, 1, 1)).imshow(np.eye(9))
    scanned.axes[0].set_axis_off()
    with PdfPages(tmp_path / "a.pdf") as pages:
        pages.savefig(typed)
        pages.savefig(scanned)
    read, unread = read_record(tmp_path / "a.pdf")
    assert read.text == "Do not restart warfarin." and "page 2" in unread.problem
    scanned.savefig(tmp_path / "b.pdf")
    with pytest.raises(InputError, match="a scan"):
        read_record(tmp_path / "b.pdf")


@pytest.mark.parametrize(
    ("name", "day", "quoted"),
    [
        ("cerner-transition-of-care", "2013-07-17", "Substance: codeine; Reaction: Nausea"),
        ("hl7-discharge-summary", "2014-09-16", "FAMILY HISTORY: Father (deceased): Diagnosis: Diabetes"),
        ("hl7-progress-note", "2005-03-29", "Resolved Concerns: Problem #3: Pneumonia"),
        ("hl7-embedded-text", "2020-04-20", "Chronic cervical pain"),
        ("hl7-embedded-pdf", "2014-07-31", "I DO NOT want to be allowed to override these preferences."),
    ],
)
def test_real_cda(shared, name, day, quoted):
    file = shared / f"notes/documents/{name}.xml"
    assert [note.date for note in read_record(file)] == [day]
    assert any(quoted in quote for quote in read_quotes(file))


def test_an_asterisk_between_numbers_is_not_emphasis():
    assert read_document(b"Take 2*5 mg or 3*5 mg.", "text/markdown").text == "Take 2*5 mg or 3*5 mg."


def test_an_rtf_cell_that_is_merged_with_the_one_above_repeats_it():
    rows = rb"\trowd\clvmgf\cellx1\cellx2 HOLD\cell Advil\cell\row\trowd\clvmrg\cellx1\cellx2\cell Aleve\cell\row"
    assert quotes(read_document(rb"{\rtf1" + rows + b"}").text) == ["HOLD: Advil", "HOLD: Aleve"]
