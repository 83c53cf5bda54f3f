"""`ask` on one note and on 500, with its models loaded and an empty cache."""

import random
import resource
import textwrap

import archehr
from archehr.data import SAMPLE
from benchmarks.common import public, report, scratch, timed

NOTES, SENTENCES = 500, 24


def write_record(folder):
    """Notes of the sample's sentences in new combinations, so that no two passages are the same."""
    generator = random.Random(0)
    sentences = [s.text for split in ("dev", "test") for case in public(f"clinical/{split}") for s in case.sentences]
    for number in range(NOTES):
        paragraphs = (" ".join(generator.sample(sentences, 4)) for _ in range(SENTENCES // 4))
        (folder / f"{number}.txt").write_text("\n\n".join(textwrap.fill(each, 80) for each in paragraphs), "utf-8")


def main():
    first, second, third = list(public("clinical/test"))[:3]
    with scratch() as folder:
        seconds, _ = timed(
            lambda: archehr.ask(SAMPLE / "note.txt", public("clinical/dev")[1].narrative, always_answer=True)
        )
        report("The first question ever: load the models, and fit on the pool", seconds)
        archehr.ask(SAMPLE / "note.txt", "Why was it stopped?")
        for what, case, question in (
            ("a short question", first, first.clinician_question),
            ("a long message", second, second.narrative),
        ):
            (folder / "note.txt").write_text(case.note, "utf-8")
            seconds, _ = timed(lambda question=question: archehr.ask(folder / "note.txt", question, always_answer=True))
            report(f"One note of {len(case.note.split())} words, {what}", seconds)
        (record := folder / "record").mkdir()
        write_record(record)
        for what, question in (("first question", first.narrative), ("next question", third.narrative)):
            seconds, _ = timed(lambda question=question: archehr.ask(record, question, always_answer=True))
            report(
                f"{NOTES} notes, {what}",
                seconds,
                f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB",
            )
