import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from archehr.catalog.invented_exemplars import InventedCase
from archehr.data import example
from archehr.data.citations import cited_ids
from archehr.readers import Cited, Ids, Links, Prose, Question
from archehr.readers.parsing import Unreadable
from archehr.readers.steps import Items, Verdicts, YesNo

CASE = example()[1]
READERS = [Ids(), Links(), Cited(), Prose(), Prose(reasoning=True), Question(), Items(), YesNo(), InventedCase()]
READERS.append(Verdicts(names=("a", "b")))

chosen = st.lists(st.sampled_from("12345"), min_size=1, unique=True)
before = st.sampled_from(
    ["", "Sure!\n", "Sodium was 118, then 134 on day 3.\n\n", "Step 1: [3] is about her knee.\nFinal list:\n"]
)
after = st.sampled_from(["", "\n\nI hope this helps.", "\nHer sodium rose by 16 in 2 days."])
forms = st.sampled_from(
    [
        lambda ids: json.dumps({"sentence_ids": ids}),
        lambda ids: json.dumps({"reasoning": "Not [3].", "evidence": list(map(int, ids))}),
        lambda ids: f"```json\n{json.dumps(ids, indent=2)}\n```",
        lambda ids: json.dumps([{"id": id, "why": "day 2"} for id in ids]),
        lambda ids: str(ids),
        lambda ids: ", ".join(ids),
        lambda ids: f"Answer: The relevant sentence IDs are: {', '.join(ids)}.",
        lambda ids: f"**Sentences {' and '.join(ids)}** matter here.",
        lambda ids: " ".join(f"[{id}]" for id in ids),
        lambda ids: "\n".join(f"- Sentence {id}: 118 on day 2" for id in ids),
        lambda ids: "\n".join(f"[{id}] Sodium rose to 134." for id in ids),
    ]
)
fragments = ["[", "]", "{", "}", '"', ":", ",", "|", "-", "\n", " ", "1", "2", "9", "A1", "PASS", "null", "true", "?"]
fragments += [f'{{"{field}": ' for field in ("sentence_ids", "links", "sentences", "text", "answer", "items", "case")]


@given(before, forms, chosen, after)
def test_ids_are_read_however_they_are_written(before, form, ids, after):
    assert Ids().read(before + form(ids) + after, CASE) == set(ids)


@given(st.sampled_from(READERS), st.lists(st.sampled_from(fragments), max_size=25).map("".join) | st.text())
def test_a_reader_gives_a_valid_value_or_says_it_cannot(reader, text):
    with suppress(Unreadable):
        value = reader.read(text, CASE)
        named = {Ids: lambda: value, Links: lambda: {id for _, id in value}, Cited: lambda: cited_ids(value)}
        assert named.get(type(reader), set)() <= set(CASE.sentence_ids)


@pytest.mark.parametrize(
    ("text", "expected"), [("[2-4]", "234"), ('["1", "3–4"]', "134"), ("Sentences 2 through 4", "234"), ("[]", "")]
)
def test_ranges_and_nothing(text, expected):
    assert Ids().read(text, CASE) == set(expected)


@pytest.mark.parametrize(
    "text",
    [
        '{"sentence_ids": ["1", "2',
        '{"essential": [1], "unrelated": [3]}',
        "[2, 9]",
        "[4-2]",
        "[1-999999999]",
        "I can't tell. Her sodium fell by 2.",
    ],
)
def test_doubtful_ids_are_not_guessed(text):
    with pytest.raises(Unreadable):
        Ids().read(text, CASE)


@pytest.mark.parametrize(
    "marker",
    [
        "[2, 4]",
        "[^2][^4]",
        "[S2], [S4]",
        "[#2; #4]",
        "[Sentences 2 and 4]",
        "(sentences 2, 4)",
        "【2†note】【4】",
        "<sup>2,4</sup>",
    ],
)
def test_any_style_of_citation_is_read(marker):
    reply = f"She took 2 pills (4 mg) {marker}. She recovered [1].\n\n[^2]: The second sentence."
    assert Cited().read(reply, example()[1]) == "She took 2 pills (4 mg). |2,4|\nShe recovered. |1|"
