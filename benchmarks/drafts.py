"""How often `ask` declines, on the sample's test split."""

from archehr.drafting.asking import asker
from archehr.records.notes import Note
from benchmarks.common import public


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


def main():
    declining(public("clinical/test"))
