"""AlignScore on a checkpoint made from roberta-base, and MEDCON on an index of terms written here."""

from argparse import Namespace
from importlib.util import find_spec

import numpy as np
import pytest
import torch

import archehr
from archehr.core.errors import InputError, ModelError
from archehr.data import example
from archehr.metrics.alignscore import alignscore
from archehr.metrics.medcon import medcon
from tests.support.alignscore import Original, install_nltk_data

TERMS = [
    ("heart attack", "C1", "T047"),
    ("myocardial infarction", "C1", "T047"),
    ("sodium", "C2", "T196"),
    ("vitamin a", "C3", "T127"),
    ("chlorthalidone", "C4", "T121"),
    ("hospital", "C5", "T073"),
]


@pytest.fixture(scope="module", autouse=True)
def nltk_data(tmp_path_factory):
    install_nltk_data(tmp_path_factory.mktemp("nltk"))


@pytest.fixture(scope="module")
def original():
    return Original()


@pytest.fixture(scope="module")
def checkpoint(original, tmp_path_factory):
    path = original.save(tmp_path_factory.mktemp("alignscore") / "AlignScore-base.ckpt")
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    if not find_spec("quickumls"):
        pytest.skip("needs the medcon extra: `make test-tools`")
    from quickumls.install import parse_and_encode_ngrams

    folder = tmp_path_factory.mktemp("quickumls")
    rows = [(term, concept, [kind], 1) for term, concept, kind in TERMS]
    parse_and_encode_ngrams(rows, str(folder / "umls-simstring.db"), str(folder / "cui-semtypes.db"), "unqlite")
    (folder / "lowercase.flag").touch()
    (folder / "database_backend.flag").write_text("unqlite")
    return folder


def test_alignscore_equals_its_definition(original, checkpoint):
    note = archehr.load()[23].note
    pairs = [
        ("Dr. Lee stopped it. Her sodium rose!", "It was stopped by Dr. Lee. She recovered."),
        ("She was ventilated.", note),  # several groups
        ("It is long.", "pseudohypoparathyroidism " * 200),  # one group of over 512 tokens
    ]
    assert len(note.split()) > 350
    expected = [original.score(*pair) for pair in pairs]
    assert np.ptp(expected) > 1
    assert alignscore(*zip(*pairs, strict=True), checkpoint) == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize(
    ("content", "message"),
    [({"state_dict": {}, "args": Namespace()}, "weights only"), ({"state_dict": {}}, "has no base_model")],
)
def test_a_wrong_checkpoint_is_refused(content, message, tmp_path):
    torch.save(content, tmp_path / "other.ckpt")
    with pytest.raises(ModelError, match=message):
        alignscore(["A."], ["B."], tmp_path / "other.ckpt")


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        ("He had a Heart Attack.", "A myocardial infarction, and low sodium.", 200 / 3),
        ("In hospital.", "In hospital.", 0),  # not one of MEDCON's semantic types
        ("Take vitamin a daily.", "Take vitamin a daily.", 100),  # found only when syntax is ignored
        ("His sodum.", "His sodium.", 0),
    ],
)
def test_medcon(prediction, reference, expected, index):
    assert medcon([prediction], [reference], index) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("task", "entry", "metrics"),
    [
        ("interpret", {"prediction": "Why stop chlorthalidone?"}, "rougeLsum bertscore alignscore medcon"),
        ("answer", {"prediction": "Her sodium was low."}, "bleu rougeLsum sari bertscore alignscore medcon"),
        ("cited", {"answer": "Her sodium was low |1|"}, "bleu rougeLsum sari bertscore alignscore medcon"),
    ],
)
def test_with_both_there_is_an_overall_score(task, entry, metrics, checkpoint, index):
    entries = [{"case_id": "1", **entry}]
    scores = archehr.score(task, entries, example(), alignscore_path=checkpoint, quickumls_path=index)
    mean = np.mean([scores[name] for name in metrics.split()])
    assert scores["medcon"] > 0
    assert scores["overall_score"] == pytest.approx((mean + scores["strict_micro_f1"]) / 2 if task == "cited" else mean)
    assert not any(key.startswith("mean_of") for key in scores)


@pytest.mark.parametrize("name", ["alignscore_path", "quickumls_path"])
def test_a_path_that_is_named_and_wrong_is_an_error(name, tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        archehr.score("answer", [{"case_id": "1", "prediction": "Low."}], example(), **{name: tmp_path / "nowhere"})
