"""Copies of the sample to edit, and larger datasets made from it."""

import json
import shutil
from copy import deepcopy
from itertools import cycle
from xml.etree import ElementTree

from archehr.data import KEY_NAME, SAMPLE, XML_NAME


def copy_split(folder, split="dev", xml=lambda text: text, key=lambda entries: None):
    """`xml` returns the changed text; `key` changes the entries in place."""
    shutil.copytree(SAMPLE / split, folder)
    (folder / XML_NAME).write_text(xml((folder / XML_NAME).read_text("utf-8")), "utf-8")
    entries = json.loads((folder / KEY_NAME).read_text("utf-8"))
    key(entries)
    (folder / KEY_NAME).write_text(json.dumps(entries))
    return folder


def many_cases(folder, count, with_key=True, splits=("dev", "test"), distinct=True):
    """The sample's cases repeated; if each is made `distinct`, no cache or merging can help."""
    originals = [
        pair
        for split in splits
        for pair in zip(
            ElementTree.parse(SAMPLE / split / XML_NAME).getroot(),
            json.loads((SAMPLE / split / KEY_NAME).read_text("utf-8")),
            strict=True,
        )
    ]
    root, key = ElementTree.Element("annotations"), []
    for number, original in zip(range(1, count + 1), cycle(originals)):
        case, entry = deepcopy(original)
        case.set("id", str(number))
        mark = f" Reference {number}." * distinct
        for field in ("patient_narrative", "note_excerpt"):
            case.find(field).text += mark
        entry["case_id"] = str(number)
        entry["clinician_answer_without_citations"] += mark
        root.append(case)
        key.append(entry)
    folder.mkdir(parents=True)
    ElementTree.ElementTree(root).write(folder / XML_NAME, "utf-8")
    if with_key:
        (folder / KEY_NAME).write_text(json.dumps(key))
    return folder
