import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from archehr.text.discrepancies import discrepancies
from archehr.text.frequencies import frequencies
from archehr.text.lay_terms import in_lay_terms

LASIX = "Lasix 20 mg x7 days for LLE edema. X-ray showed no fracture."
PAIRS = [  # The kind of mark, a source, a true reply and a wrong one
    ("number", LASIX, "She took furosemide 20 mg for a week.", "She took Lasix 200 mg."),
    ("number", "B12 250 µg", "Take 250 micrograms.", "Take 250 mg."),
    ("number", "Give 10 mL", "Give two teaspoons.", "Give ten teaspoons."),
    ("number", "Pulse 61, weight 90", "The weight was 90 and the pulse 61.", "They were 90 and 61."),
    ("frequency", "Alendronate 70 mg weekly", "Take it every seven days.", "Take it every morning."),
    ("frequency", "Insulin 8 u qHS", "Inject it at bedtime.", "Inject it twice a day."),
    ("frequency", "Keflex q6h", "Take it four times a day.", "Take it every six days."),
    ("drug", LASIX, "She took furosemide.", "She took torsemide."),
    ("drug", "Levothyroxine 50 mcg", "You take Synthroid.", "You take Cytomel."),
    ("dose", "Warfarin 5 mg, Lasix 40 mg", "Take 40 mg of furosemide.", "Take 40 mg of Coumadin."),
    (
        "order",
        "MRI on Monday, biopsy on Friday",
        "The biopsy is on Friday.",
        "The biopsy is Monday and the MRI Friday.",
    ),
    ("side", LASIX, "Her left leg was swollen.", "Her right leg was swollen."),
    ("side", "Cyst on R ovary; L normal.", "The cyst is on the right.", "The cyst is on the left."),
    ("side", "Drops OD", "They go in your right eye.", "They go in both eyes."),
    ("direction", "Call if weight ↑", "Call if your weight goes up.", "Call if your weight goes down."),
    ("negation", LASIX, "No bone is broken.", "The X-ray showed a fracture."),
    ("negation", LASIX, "She took Lasix.", "She did not take Lasix."),
    ("negation", "Pregnant: No", "You are not pregnant.", "You are pregnant."),
    ("negation", "No rash, fever, nausea, cough or wheeze.", "You have no wheeze.", "You have a wheeze."),
    ("certainty", "Fever. Probable UTI.", "You have a fever.", "You have a bladder infection."),
    ("person", "Sister has lupus.", "Your sister has lupus.", "You have lupus."),
]


@pytest.mark.parametrize(("kind", "source", "true", "wrong"), PAIRS)
def test_only_the_wrong_reply_is_marked(kind, source, true, wrong):
    assert discrepancies(true, source) == []
    assert kind in [found.partition(":")[0] for found in discrepancies(wrong, source)]


def test_the_known_faults(shared):
    for row in map(json.loads, (shared / "faults/claims.jsonl").read_text("utf-8").splitlines()):
        assert bool(discrepancies(row["claim"], row["source"])) == row["marked"], row


@given(st.integers(1, 48), st.sampled_from(["q{}h", "Q{}H", "q {} hrs", "every {} hours", "once every {} hours"]))
def test_a_frequency_is_read_however_it_is_written(hours, form):
    assert [each.hours for each in frequencies(f"Take 5 mg {form.format(hours)} with food.")[0]] == [hours]


@given(st.lists(st.sampled_from([*" ".join(source for _, source, *_ in PAIRS).split(), "0x", "daily", "İ", "ſ"])))
def test_a_text_never_differs_from_itself(words):
    text = " ".join(words)
    kinds = {found.partition(":")[0] for found in discrepancies(text, text)}
    assert not kinds & {"number", "frequency", "drug", "dose", "order", "negation", "direction", "certainty"}


@given(st.text())
def test_lay_terms_keep_a_texts_lines(text):
    assert in_lay_terms(text).count("\n") == text.count("\n")
