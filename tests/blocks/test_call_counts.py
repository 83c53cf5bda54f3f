import pytest

import archehr
from archehr.blocks import CallScope, total_calls
from archehr.data import SAMPLE, example
from tests.support.scripted import Scripted, tutor_and_student


@pytest.mark.parametrize(
    ("method", "models", "expected"),
    [
        ("bm25", 0, (0, 0)),
        ("scev", 1, (5, 5)),
        ("decomposition", 1, (2, 5)),
        ("cea", 1, (1, 6)),
        ("majority", 3, (3, 3)),
        ("synthetic_few_shot", 1, (4, 4)),
    ],
)
def test_the_calls_for_one_case(method, models, expected):
    assert total_calls(archehr.method("evidence", method), example(), CallScope(models)) == expected


def test_invented_exemplars_are_counted_once_for_all_cases():
    assert total_calls(archehr.method("evidence", "synthetic_few_shot"), archehr.load(), CallScope()) == (23, 23)


def test_stacking_makes_the_calls_that_were_counted_also_on_the_pool(tmp_path):
    data, pool = archehr.load().select("21-22"), archehr.load(SAMPLE / "dev").select("1-4")
    model = Scripted(tutor_and_student)
    archehr.run("evidence", data, "stacked", model, pool, tmp_path)
    counted = total_calls(archehr.method("evidence", "stacked"), data, CallScope(1, pool))
    assert counted == (len(model.requests), len(model.requests)) == (18, 18)
