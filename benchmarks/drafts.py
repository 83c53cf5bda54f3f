"""How often `ask` declines, and how many planted changes its check catches, on the sample's test split."""

import random
import re
from collections import Counter
from dataclasses import replace

from archehr.data.citations import CitedSentence
from archehr.drafting.asking import asker
from archehr.drafting.checking import check_sentences
from archehr.records.notes import Note
from archehr.text.discrepancies import drugs
from archehr.text.quantities import NUMBER_WORDS
from benchmarks.common import public

OTHER_DRUGS = ["metoprolol", "warfarin", "ceftriaxone", "lisinopril", "gabapentin", "Lasix", "Zofran"]
NUMBERS = [word for word in NUMBER_WORDS if word not in ("zero", "one")]


def declining(data):
    answer = asker()
    notes = {case.id: [Note(case.id, case.note)] for case in data}
    for form in ("narrative", "clinician_question"):
        pairs = [
            (case.id == id, answer.excerpt(getattr(case, form), record)[1])
            for case in data
            for id, record in notes.items()
        ]
        for is_right in (False, True):
            declined = [not answerable for own, answerable in pairs if own == is_right]
            print(f"  {form}, {'own' if is_right else 'other'} note: declined {sum(declined)} of {len(declined)}")


def with_number(text, generator):
    def other(found):
        if found[0].isdigit():
            return str(int(found[0]) + generator.choice([1, 2, 3, 10]))
        return generator.choice([word for word in NUMBERS[:10] if word != found[0].lower()])

    return re.sub(rf"(?i)\b(\d+|{'|'.join(NUMBERS)})\b", other, text, count=1)


def with_drug(text, generator):
    for written in drugs(text):
        return re.sub(written, generator.choice([d for d in OTHER_DRUGS if d.lower() != written]), text, flags=re.I)
    return text


def with_side(text, _):
    return re.sub(r"\b(left|right)\b(?! away)", lambda found: "left" if found[0] == "right" else "right", text, count=1)


def with_negation(text, _):
    if re.search(r"\b(not|no|never)\b", text):
        return re.sub(r"\b(not|never) |\bno ", lambda found: "" if found[1] else "some ", text, count=1)
    return re.sub(r"\b(was|were|is|are|should|will|can|could|may|would) ", r"\1 not ", text, count=1)


def plant(kind, sentence, case, generator):
    """The sentence with one change; or None, if it has nothing of that kind to change."""
    if kind == "citation":
        others = [s.id for s in case.sentences if s.id not in sentence.citations and len(s.text.split()) > 5]
        return sentence._replace(citations=(generator.choice(others),))
    changes = {"number": with_number, "drug": with_drug, "side": with_side, "negation": with_negation}
    text = changes[kind](sentence.text, generator)
    return None if text == sentence.text else sentence._replace(text=text)


def checking(data):
    context, generator, marked, total = asker().context, random.Random(0), Counter(), Counter()
    for case in data:
        links = data.gold[case.id].links
        answer = [
            CitedSentence(s.text, tuple(id for id in case.sentence_ids if (s.id, id) in links))
            for s in case.answer_sentences
        ]
        for kind in ("untouched", "number", "drug", "side", "negation", "citation"):
            planted = [s.citations and (s if kind == "untouched" else plant(kind, s, case, generator)) for s in answer]
            if not any(planted):
                continue
            draft = [changed or sentence for changed, sentence in zip(planted, answer, strict=True)]
            for changed, marks in zip(
                planted, check_sentences(draft, replace(case, answer_sentences=()), context), strict=True
            ):
                total[kind] += bool(changed)
                marked[kind] += bool(changed and marks)
    for kind in total:
        print(f"  {kind}: marked {marked[kind]} of {total[kind]}", flush=True)


def main():
    declining(public("clinical/test"))
    checking(public("clinical/test"))
