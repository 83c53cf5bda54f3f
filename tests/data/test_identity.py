from hypothesis import given
from hypothesis import strategies as st

from archehr.data.cases import Case, Sentence
from archehr.data.identity import KnownCases, case_hash, same_case

TEXTS = st.lists(st.sampled_from(["sodium", "low", "pill", "why"]), min_size=1, max_size=3).map(" ".join)


def make_case(narrative, texts):
    return Case("1", narrative, sentences=tuple(Sentence(str(id), text) for id, text in enumerate(texts)))


CASES = st.builds(make_case, TEXTS, st.lists(TEXTS, max_size=4))


@given(CASES, st.sets(st.sampled_from("0123")))
def test_a_case_is_known_in_capitals_with_other_spacing_and_from_part_of_its_note(case, kept):
    retyped = make_case(f" {case.narrative.upper()}\n", [each.text.replace(" ", "  ") for each in case.sentences])
    assert case_hash(retyped) == case_hash(case)
    assert same_case(retyped.keeping(kept), case)


@given(CASES, st.lists(CASES, max_size=6))
def test_the_index_finds_what_a_search_of_every_case_finds(case, others):
    assert KnownCases(others).first(case) is next((other for other in others if same_case(case, other)), None)
