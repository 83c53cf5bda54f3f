"""Reading each format and a batch, at one size and at ten times that, and PDF beside pdfplumber."""

import base64
import io
import json
import re
from pathlib import Path

import docx
import pdfplumber
import pypdfium2

from archehr.drafting.questions import read_questions
from archehr.records import read_record
from archehr.records.notes import statements
from benchmarks.common import report, scratch, timed

SUMMARY = Path(__file__).parents[1] / "tests/formats/discharge"
COPIES, PATIENTS, NOTES_EACH, TRIES = 10, 100, 5, 3


def repeated(content, start, end, times):
    first, last = content.index(start), content.rindex(end)
    return content[:first] + content[first:last] * times + content[last:]


def long_docx(times):
    document, file = docx.Document(SUMMARY / "note.docx"), io.BytesIO()
    for _ in range(times - 1):
        for element in list(docx.Document(SUMMARY / "note.docx").element.body)[:-1]:
            document.element.body.sectPr.addprevious(element)
    document.save(file)
    return file.getvalue()


def long_pdf(times):
    pdf, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    for _ in range(times):
        pdf.import_pages(pypdfium2.PdfDocument(SUMMARY / "note.pdf"))
    pdf.save(file)
    return file.getvalue()


def long_summary(suffix, times):
    content = (SUMMARY / f"note{suffix}").read_bytes()
    if suffix in (".docx", ".pdf"):
        return long_docx(times) if suffix == ".docx" else long_pdf(times)
    if suffix == ".rtf":
        return repeated(content, re.search(rb"\\par \\pard\\plain \\s2", content)[0], b"}", times)
    bounds = {".html": (b"<h2>", b"</body>"), ".xml": (b"<component><section>", b"</structuredBody>")}
    return repeated(content, *bounds[suffix], times) if suffix in bounds else content * times


def write_batch(folder, patients):
    with (folder / "export.ndjson").open("w") as export:
        for number in range(patients * NOTES_EACH):
            text = f"MRN: {1000 + number % patients}\nDate: 2026-03-09\n\nVisit {number}. " + "She is well. " * 100
            content = [{"attachment": {"data": base64.b64encode(text.encode()).decode()}}]
            subject = {"reference": f"Patient/p{number % patients}"}
            resource = {"resourceType": "DocumentReference", "id": number, "subject": subject, "content": content}
            export.write(json.dumps(resource) + "\n")
    rows = "".join(f"Why?,export.ndjson,p{number}\n" for number in range(patients))
    (folder / "inbox.csv").write_text("question,note,patient\n" + rows)
    return folder / "inbox.csv"


def best(work, *arguments):
    return min(timed(lambda: work(*arguments))[0] for _ in range(TRIES))


def read(file):
    return [statements(note) for note in read_record(file)]


def with_pdfplumber(file):
    with pdfplumber.open(file) as pdf:
        return [page.extract_text() for page in pdf.pages]


def main():
    with scratch() as folder:
        for suffix in (".txt", ".md", ".html", ".xml", ".docx", ".rtf", ".pdf"):
            files = [folder / f"{times}{suffix}" for times in (COPIES, 10 * COPIES)]
            for file in files:
                file.write_bytes(long_summary(suffix, int(file.stem)))
            usual, larger = (best(read, file) for file in files)
            report(f"{suffix}, {COPIES} summaries in one file", usual, f"ten times that: {larger / usual:.1f} times")
        pdf = folder / f"{COPIES}.pdf"
        report(
            f"pdfplumber, text alone, of the same {len(pypdfium2.PdfDocument(pdf))} pages", best(with_pdfplumber, pdf)
        )
        usual, larger = (best(read_questions, write_batch(folder, count)) for count in (PATIENTS, 10 * PATIENTS))
        report(
            f"A batch over a bulk export of {PATIENTS} patients", usual, f"ten times that: {larger / usual:.1f} times"
        )
