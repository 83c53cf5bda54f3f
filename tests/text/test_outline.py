"""Splitting notes, and what governs each sentence."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from archehr.data import SAMPLE
from archehr.text.outline import outline
from archehr.text.quantities import quantities
from archehr.text.shorthand import spelled_out
from tests.support.notes import quotes

NOTE = (SAMPLE / "note.txt").read_text("utf-8")


def split(text):
    return [segment.reading for segment in outline(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Take 0.5 mg p.o. b.i.d. with food. Call us.", ["Take 0.5 mg p.o. b.i.d. with food.", "Call us."]),
        ("Ativan 0.5 mg p.o. b.i.d. Stop if drowsy.", ["Ativan 0.5 mg p.o. b.i.d.", "Stop if drowsy."]),
        ("He got i.v. Lasix. It helped.", ["He got i.v. Lasix.", "It helped."]),
        ("Seen by Dr. ___ on ___. ___ was consulted.", ["Seen by Dr. ___ on ___.", "___ was consulted."]),
        ("Saw [**Name (NI) Jr. 12**] today. No pain.", ["Saw [**Name (NI) Jr. 12**] today.", "No pain."]),
        ("C. diff was neg. Grew E. coli in urine.", ["C. diff was neg.", "Grew E. coli in urine."]),
        (
            'She said "it hurts." We gave ice (twice). Better.',
            ['She said "it hurts."', "We gave ice (twice).", "Better."],
        ),
        (
            "MEDICATIONS:\n1. Aspirin 81 mg daily\n2. Senna 8.6 mg\n",
            ["MEDICATIONS:", "Aspirin 81 mg daily", "Senna 8.6 mg"],
        ),
        (
            "1. Aspirin 81 mg daily 2. Senna 8.6 mg q.h.s. 3. Lasix 20 mg",
            ["Aspirin 81 mg daily", "Senna 8.6 mg q.h.s.", "Lasix 20 mg"],
        ),
        ("PLAN\n• Rest\n- Ice\n* No lifting", ["PLAN", "Rest", "Ice", "No lifting"]),
        (
            "aspirin 81 mg oral tablet\nlisinopril 10 mg oral tablet",
            ["aspirin 81 mg oral tablet", "lisinopril 10 mg oral tablet"],
        ),
        ("There was no\nevidence of a clot.", ["There was no evidence of a clot."]),
        ("Neck: JVD 8 cm\nLungs: clear\n-----\n", ["Neck: JVD 8 cm", "Lungs: clear"]),
        ("Do not dec. Lasix. She agrees.", ["Do not dec. Lasix.", "She agrees."]),
        ("Give 5 mg. PO daily. Stop at 10 mg. CT is due.", ["Give 5 mg. PO daily.", "Stop at 10 mg.", "CT is due."]),
        ("Seen with J. Smith. Has hepatitis B. Well.", ["Seen with J. Smith.", "Has hepatitis B.", "Well."]),
        ("Smoker? No\nAlcohol use daily", ["Smoker?", "No", "Alcohol use daily"]),
    ],
)
def test_splitting(text, expected):
    assert split(text) == expected


@given(st.integers(40, 110))
def test_hard_wrapping_changes_no_sentence(width):
    prose = " ".join(NOTE.split("\n\n")[3].split())
    assert split(textwrap.fill(prose, width, break_on_hyphens=False)) == split(prose)


PIECES = [
    *'.!?\n \t•-+:()"é\x0c|#',
    "Dr.",
    "1. ",
    "2. ",
    "p.o.",
    "He",
    "mg",
    "[**",
    "**]",
    "\n\n",
    "   ",
    "STOP",
    "---",
]


@given(st.lists(st.sampled_from([*PIECES, "MRN: 4455", "Test", "3/9/26"])).map("".join) | st.text())
def test_segments_are_ordered_trimmed_and_lose_no_word(text):
    segments = outline(text)
    ends = [0, *(position for each in segments for position in (each.start, each.end))]
    texts = [text[each.start : each.end] for each in segments]
    assert ends == sorted(ends) and all(each == each.strip() != "" for each in texts)
    assert sum(each.count("mg") for each in texts) == text.count("mg")
    assert all(over.start <= each.start for each in segments for over in each.headings)


@given(
    st.sampled_from(
        ["STOP", "Stop taking these medications", "DISCONTINUED MEDICATIONS", "Do not take", "Medications to stop"]
    ),
    st.sampled_from(["", ":"]),
    st.sampled_from(["", "  ", "\t", "- ", "  • ", "* ", "{}. ", "{}) ", "{}.\t"]),
    st.sampled_from(["\n", "\n\n"]),
    st.sampled_from(["\n", "\n\n"]),
    st.sampled_from(["", "."]),
    st.sampled_from([str, str.upper, str.lower]),
)
def test_every_item_has_its_heading_however_the_list_is_typed(heading, colon, marker, first_gap, gap, stop, case):
    drugs = [case(drug) + stop for drug in ("Ibuprofen 400 mg", "Warfarin", "Aspirin 81 mg daily")]
    items = gap.join(marker.format(number) + drug for number, drug in enumerate(drugs, 1))
    found = quotes(f"She did well.\n\n{heading}{colon}{first_gap}{items}\n\nCall us in a week.")
    assert found == ["She did well.", *(f"{heading}: {drug}" for drug in drugs), "Call us in a week."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("STOP WARFARIN\nNO KNOWN ALLERGIES", ["STOP WARFARIN", "NO KNOWN ALLERGIES"]),
        (
            "STOP:\n- Advil\nAlso called ibuprofen\n- Coumadin",
            ["STOP: Advil", "STOP: Also called ibuprofen", "STOP: Coumadin"],
        ),
        (
            "STOP THESE\nDIURETICS\n- Lasix\n\nSTATINS\n- Zocor",
            ["STOP THESE: DIURETICS: Lasix", "STOP THESE: STATINS: Zocor"],
        ),
        ("Stop: Advil\n      Aleve\nTake Tylenol.", ["Stop: Advil", "Stop: Aleve", "Take Tylenol."]),
        ("1. Stop:\n- Advil\n2. Continue:\n- Lasix", ["Stop: Advil", "Continue: Lasix"]),
        ("Stop these: 1. Advil 2. Aleve", ["Stop these: Advil", "Stop these: Aleve"]),
        ("Please stop the following.\n\n- Advil", ["Please stop the following: Advil"]),
        (
            "FAMILY HISTORY\n\nDiabetes.\n\nCancer was found at 50.",
            ["FAMILY HISTORY: Diabetes.", "FAMILY HISTORY: Cancer was found at 50."],
        ),
        ("FAMILY HISTORY\nGout\n\nSTART\n- Lasix", ["FAMILY HISTORY: Gout", "START: Lasix"]),
        ("Allergies\n- Sulfa\n\nStart amoxicillin.", ["Allergies: Sulfa", "Start amoxicillin."]),
        ("Left knee: swollen. No redness.", ["Left knee: swollen.", "Left knee: No redness."]),
        ("- fever\n+ cough", ["(-) fever", "+ cough"]),
        ("ROS:\n- fever\n- chills", ["ROS: - fever", "ROS: - chills"]),
        ("[ ] Restart warfarin\n[x] Stop aspirin", ["☐ Restart warfarin", "[x] Stop aspirin"]),
        ("Penicillin   hives\nSulfa        rash", ["Penicillin: hives", "Sulfa: rash"]),
        (
            "Drug | Dose\nLasix | 40 mg\nSTOP\nAdvil | 200 mg",
            ["Drug: Lasix; Dose: 40 mg", "STOP: Drug: Advil; Dose: 200 mg"],
        ),
        ("Test\t3/5\t3/9\nUrea\t\t21", ["Test: Urea; 3/9: 21"]),
        ("He is well.  No pain.\nHe can walk.  No cane.", ["He is well.", "No pain.", "He can walk.", "No cane."]),
        ("Clinic note\nAnn Lee\nMRN 4455667\nWell.\nPage 1 of 2\nMRN 4455667\nBo Cruz, MD", ["Well."]),
        ("MRN: 4455667. Stop warfarin.", ["Stop warfarin."]),
        ("Well.\n\nNext appointment:\nDate: 11/16/2026", ["Well.", "Next appointment: Date: 11/16/2026"]),
        (
            "Stop taking:\nAdvil\nMedications at discharge\nLasix",
            ["Stop taking: Advil", "Medications at discharge: Lasix"],
        ),
        (
            "Family History:\nGout\nPast medical history\nAsthma",
            ["Family History: Gout", "Past medical history: Asthma"],
        ),
        ("STOP\nAdvil\nAll pain medications\nAleve", ["STOP: Advil", "STOP: All pain medications", "STOP: Aleve"]),
        (
            "STOP\nAdvil\n\nASK your doctor about these\nfish oil",
            ["STOP: Advil", "ASK your doctor about these: fish oil"],
        ),
        (
            "STOP:\nThinners:\n- Plavix\nPain medicines:\n- Advil",
            ["STOP: Thinners: Plavix", "STOP: Pain medicines: Advil"],
        ),
        ("Medicines stopped in hospital\nRamipril 5mg", ["Medicines stopped in hospital: Ramipril 5mg"]),
        ("What should I stop taking?\n- Advil", ["What should I stop taking?: Advil"]),
        ("Pertinent negatives\nFever\nChills", ["Pertinent negatives: Fever", "Pertinent negatives: Chills"]),
        ("Hold these drugs for now.\nAdvil 1 g", ["Hold these drugs for now: Advil 1 g"]),
        ("Base excess:\n-4.2\nNet fluid\n-1.5 L", ["Base excess: -4.2", "Net fluid", "Net fluid: -1.5 L"]),
        (
            "STOP\nAdvil 1 g\nTake 1 daily.\nAleve 2 g",
            ["STOP: Advil 1 g", "STOP: Advil 1 g: Take 1 daily.", "STOP: Aleve 2 g"],
        ),
        (
            "Test\tResult\nINR\t4\n\nSTOP\tKEEP taking\nAdvil\tLasix",
            ["Test: INR; Result: 4", "STOP: Advil; KEEP taking: Lasix"],
        ),
        ("Test\tResult\nINR\t4\n\nPenicillin\thives", ["Test: INR; Result: 4", "Penicillin: hives"]),
        ("MRN: 4455667    Allergies: Penicillin\nDate: 3/19/26  INR: 4.8", ["Allergies: Penicillin", "INR: 4.8"]),
        ("DOB\t01/15/1950\tAllergies\tPenicillin", ["Allergies: Penicillin"]),
        ("Patient: Reports chest pain", ["Patient: Reports chest pain"]),
        ("3/9/26 stopped warfarin\n3/12/26 INR 1.1", ["3/9/26 stopped warfarin", "3/12/26 INR 1.1"]),
    ],
)
def test_a_quote_carries_what_governs_it_and_no_more(text, expected):
    assert quotes(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "THE LUNGS ARE CLEAR AND THERE IS NO EVIDENCE OF\nPNEUMOTHORAX OR EFFUSION.",
        "We discussed bleeding risk at length and she was told not to take\nEliquis until she is seen.",
        "No pulm. embolism.",
        "Stool was negative for C. diff. toxin.",
        "Do not take Vit. K supplements.",
    ],
)
def test_a_negation_is_never_cut_from_what_it_denies(text):
    assert quotes(text) == [" ".join(text.split())]


@pytest.mark.parametrize("text", ["Left foot N/V intact", "Cr 2.4 from b/l 1.1", "S/P catheter changed", "No TID seen"])
def test_shorthand_with_two_senses_stays(text):
    assert spelled_out(text) == text


@given(st.integers(0, 10**6), st.sampled_from(["{}", "{:,}", "{}.0", "x{}"]))
def test_a_number_is_read_however_it_is_written(number, form):
    assert [each.number for each in quantities(f"It was {form.format(number)} then.")] == [number]
