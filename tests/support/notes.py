"""Small notes and FHIR resources, and what is read from them."""

import base64
import json

from archehr.records import read_record
from archehr.records.notes import Note, statements


def quotes(text):
    return [statement.text for statement in statements(Note("note", text))]


def read_quotes(source, patient=None):
    return [statement.text for note in read_record(source, patient) for statement in statements(note)]


def encoded(content):
    return base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode()


def document(id, text="Continue Lasix.", patient="Patient/1", kind="text/plain", **more):
    content = [{"attachment": {"contentType": kind, "data": encoded(text)}}]
    return {
        "resourceType": "DocumentReference",
        "id": id,
        "subject": {"reference": patient},
        "content": content,
        **more,
    }


def export(folder, *resources, name="export.ndjson"):
    (folder / name).write_text("\n".join(map(json.dumps, resources)))
    return folder / name
