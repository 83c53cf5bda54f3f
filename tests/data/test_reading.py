import re
import shutil
import zipfile

import pytest

import archehr
from archehr.core.errors import InputError
from archehr.data import KEY_NAME, SAMPLE, XML_NAME, default_pool
from tests.support.command import ROOT
from tests.support.data import copy_split

DEV = archehr.load(SAMPLE / "dev")


def without(*tags):
    return lambda xml: re.sub(rf"<({'|'.join(tags)})>.*?</\1>", "", xml, flags=re.S)


def answer_sentences(entries):
    return [sentence for entry in entries for sentence in entry["clinician_answer_sentences"]]


def test_citations_as_a_string_score_as_a_list_does(tmp_path):
    def joined(entries):
        for sentence in answer_sentences(entries):
            sentence["citations"] = ",".join(sentence["citations"])

    golden = ROOT / "tests/golden/align.submission.json"
    assert archehr.score("align", golden, copy_split(tmp_path / "dev", key=joined)) == archehr.score(
        "align", golden, DEV
    )


@pytest.mark.parametrize(("task", "method"), [("evidence", "bm25"), ("align", "local")])
def test_ids_from_zero_work_as_ids_from_one(task, method, tmp_path):
    def lowered(entries):
        for answer in (answer for entry in entries for answer in entry["answers"]):
            answer["sentence_id"] = str(int(answer["sentence_id"]) - 1)
        for sentence in answer_sentences(entries):
            sentence["citations"] = [str(int(id) - 1) for id in sentence["citations"]]

    def early_release(xml):
        xml = re.sub(r'<sentence id="(\d+)"', lambda found: f'<sentence id="{int(found[1]) - 1}"', xml)
        return re.sub(r' length="\d+"', "", without("clinical_specialty")(xml))

    early = copy_split(tmp_path / "dev", xml=early_release, key=lowered)
    assert archehr.load(early)[1].sentence_ids[0] == "0"
    assert archehr.run(task, early, method, cases="1-4").scores == archehr.run(task, DEV, method, cases="1-4").scores


def test_a_2025_key_has_only_relevance(tmp_path):
    def only_answers(entries):
        entries[:] = [{"case_id": entry["case_id"], "answers": entry["answers"]} for entry in entries]

    data = copy_split(tmp_path / "dev", key=only_answers)
    assert archehr.run("evidence", data, "all").scores
    with pytest.raises(InputError, match=r"case 1, 2.*no answer sentences.*align needs"):
        archehr.run("align", data)


def test_a_subtask_4_test_key_gives_inputs_and_no_scores(tmp_path):
    def unlabelled(entries):
        for sentence in answer_sentences(entries):
            del sentence["citations"]
        for entry in entries:
            del entry["answers"]

    run = archehr.run("align", copy_split(tmp_path / "dev", key=unlabelled), cases="1")
    assert run.scores is None and len(run.submission[0]["prediction"]) == 4


def test_answer_sentences_may_be_in_the_xml(tmp_path):
    sentences = '<answer_sentences><sentence id="1">It rested the heart.</sentence></answer_sentences></case>'
    folder = copy_split(tmp_path / "dev", xml=lambda xml: xml.replace("</case>", sentences))
    (folder / KEY_NAME).unlink()
    case = archehr.load(folder)[1]
    assert [s.text for s in case.answer_sentences] == ["It rested the heart."] and case.sentences == DEV[1].sentences


def test_an_answer_with_citation_marks_loses_them(tmp_path):
    def marked(entries):
        for entry in entries:
            entry["clinician_answer"] = entry.pop("clinician_answer_without_citations").replace(". ", " [1, 2]. ")

    assert archehr.load(copy_split(tmp_path / "dev", key=marked)).gold == DEV.gold


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_files_as_windows_saves_them(encoding, tmp_path):
    clean = copy_split(tmp_path / "clean", xml=lambda xml: xml.replace("My dad", "My “dad” – café"))
    saved = shutil.copytree(clean, tmp_path / "saved")
    for name in (XML_NAME, KEY_NAME):
        (saved / name).write_text((clean / name).read_text("utf-8"), encoding, newline="\r\n")
    assert archehr.load(saved).digest == archehr.load(clean).digest


def test_ids_as_numbers_and_labels_in_capitals(tmp_path):
    def retyped(entries):
        for entry in entries:
            entry["case_id"] = int(entry["case_id"])
            for answer in entry["answers"]:
                answer.update(sentence_id=int(answer["sentence_id"]), relevance=answer["relevance"].title())

    assert archehr.load(copy_split(tmp_path / "dev", key=retyped)).digest == DEV.digest


def test_a_release_needs_no_unzipping(tmp_path):
    release = tmp_path / "release.zip"
    with zipfile.ZipFile(release, "w") as archive:
        for file in SAMPLE.glob("*/archehr*"):
            archive.write(file, f"v1.5/v1.5/{file.relative_to(SAMPLE)}")
    with pytest.raises(InputError, match=r"several splits.*release\.zip/v1\.5/v1\.5/dev"):
        archehr.load(release)
    test = archehr.load(release / "v1.5/v1.5/test")
    assert test.digest == archehr.load().digest
    assert default_pool(test) == release / "v1.5/v1.5/dev"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"xml": lambda x: x[: len(x) // 2]}, r"xml, after case \d+: not well-formed"),
        ({"xml": lambda x: ""}, r"xml: the file is empty"),
        ({"xml": lambda x: x.replace('<case id="2"', '<case id="1"')}, r"xml, <case>: duplicate id 1"),
        ({"xml": lambda x: x.replace('<sentence id="2"', '<sentence id="1"', 1)}, r"case 1, note_excerpt_s.*duplicate"),
        ({"xml": without("patient_narrative")}, r"xml, case 1: patient_narrative"),
        ({"xml": without("note_excerpt_sentences")}, r"xml, case 1, 2.*no note_excerpt_sentences"),
        ({"key": lambda k: k.pop()}, r"key\.json: doesn't match the XML: case 20 only in the XML"),
        (
            {"key": lambda k: answer_sentences(k)[0].pop("text")},
            r"case 1, clinician_answer_sentences 1: text is missing",
        ),
        ({"key": lambda k: k.append(k[0])}, r"key\.json, case_id: duplicate id 1"),
        ({"key": lambda k: k[1]["answers"].pop(0)}, r"key\.json, case 2, answers: .*sentence 1 only in the XML"),
        ({"key": lambda k: k[1].pop("answers")}, r"key\.json, case 2: no answers"),
        (
            {"key": lambda k: k[0]["answers"][0].update(relevance="yes")},
            r"case 1, answers, sentence 1: relevance 'yes'",
        ),
        ({"key": lambda k: answer_sentences(k)[0].update(citations="99")}, r"case 1, citations: .*no sentence 99"),
    ],
)
def test_bad_input_is_named_before_anything_runs(damage, message, tmp_path):
    with pytest.raises(InputError, match=message):
        archehr.run("evidence", copy_split(tmp_path / "dev", **damage), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("external", [True, False])
def test_entities_are_never_resolved(external, tmp_path):
    (tmp_path / "own.txt").write_text("resolved")
    value = f'SYSTEM "{(tmp_path / "own.txt").as_uri()}"' if external else '"resolved"'
    case = '<case id="1"><patient_narrative>&e;</patient_narrative></case>'
    (tmp_path / XML_NAME).write_text(f"<!DOCTYPE a [<!ENTITY e {value}>]><a>{case}</a>")
    with pytest.raises(InputError, match="entities"):
        archehr.load(tmp_path)


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("archehr.core.files.MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        archehr.load()


def test_the_organisers_file_gets_a_valid_submission(shared, tmp_path):
    data = shared / "data/questions/archehr-2026"
    run = archehr.run("interpret", data, lambda case, context: case.narrative, out=tmp_path)
    assert len(run.submission) == 47 and run.scores is None
    assert archehr.check("interpret", tmp_path / "submission.zip", data) == []
    with pytest.raises(InputError, match=r"case 121.*note_excerpt_sentences"):
        archehr.run("answer", data)
