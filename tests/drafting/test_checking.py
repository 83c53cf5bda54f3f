import pytest

from archehr.drafting.checking import check_claim


@pytest.mark.parametrize(
    ("source", "true", "wrong"),
    [
        ("Dx: gout.", "You have gout.", "You have rheumatoid arthritis."),
        ("Amlodipine was started for HTN.", "You began amlodipine.", "You need a knee replacement."),
        ("Ferritin is low.", "Your ferritin is low.", "Your ferritin is low because of a stomach ulcer."),
    ],
)
def test_the_model_marks_what_no_rule_describes(source, true, wrong):
    assert check_claim(true, source) == []
    assert check_claim(wrong, source)[0].startswith("unsupported")
