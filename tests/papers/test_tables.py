import inspect
import re
import shutil
import subprocess
from dataclasses import replace
from unittest.mock import patch

import pandas as pd
import pytest
from anthropic._data.deprecated_models import DEPRECATED_MODELS
from openai.types.shared import chat_model

import archehr
from archehr.core.errors import PrivacyError
from archehr.data import KEY_NAME, SAMPLE
from archehr.models.specs import Spec, parse_specs
from archehr.papers.measuring import measure_row
from archehr.papers.profiles import Profile
from archehr.papers.published import published_tables, read_toml
from archehr.papers.table_files import published_frame
from tests.support.command import ROOT
from tests.support.data import copy_split
from tests.support.scripted import Scripted, tutor_and_student
from tests.support.server import completion

TABLES = published_tables()
every_table = pytest.mark.parametrize("table", TABLES.values(), ids=list(TABLES))


def printed_rows(paper_text, number):
    """The scores in each line of a paper's table: the block of lines above its caption."""
    lines = re.sub(r"</?[bui]>", "", paper_text).splitlines()
    caption = next(n for n, line in enumerate(lines) if line.startswith(f"Table {number}:"))
    block = "\n".join(lines[:caption]).rstrip().rpartition("\n\n")[2]
    cells = ([cell.strip() for cell in line.split("\t")] for line in block.splitlines())
    rows = [[float(cell) for cell in row if re.fullmatch(r"\d+\.\d+", cell)] for row in cells if row[0] != "Prompt"]
    return [row for row in rows if row]


@every_table
def test_every_published_figure_is_the_papers(table, shared):
    paper, number = table.name.split("-")
    printed = printed_rows(next(shared.glob(f"papers/{paper}-*.txt")).read_text("utf-8"), number)
    scale = 100 if table.name == "wispermed-8" else 1
    declared = [value for row in table.rows for value in row.published.values()]
    assert declared == pytest.approx([scale * value for row in printed for value in row])


@every_table
def test_every_row_names_a_method_models_and_options_that_exist(table):
    for profile in (Profile(), Profile(SAMPLE)):
        for row in table.rows:
            model = profile.model(table, row.model)
            assert not model or parse_specs(model)
            if row.method:
                assert archehr.method(row.task, row.method).but(profile.options(table, row)).uses_model == bool(model)


@every_table
def test_the_committed_table_has_every_row_and_no_patient_text(table):
    text = (ROOT / f"outputs/tables/{table.name}.md").read_text("utf-8")
    assert all(row.label in text for row in table.rows) and str(ROOT) not in text
    assert not any(case.clinician_question in text for case in archehr.load())
    if any(row.method for row in table.rows):
        assert "not comparable" in text and "Baseline" in text
        assert not any("difference" in column for column in pd.read_csv(ROOT / f"outputs/tables/{table.name}.csv"))


@pytest.fixture
def release(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path / "work"], check=True)
    monkeypatch.chdir(tmp_path / "work")
    copy_split(tmp_path / "v1/dev", xml=lambda xml: xml.replace("My dad", "My uncle"))
    shutil.copytree(SAMPLE / "test", tmp_path / "v1/test-2026", ignore=shutil.ignore_patterns(KEY_NAME))
    return tmp_path / "v1"


def served(server, *names):
    return {name: f"{server.openai}?user={name}" for name in names}


def test_a_dry_run_counts_the_calls_that_a_run_makes(release, server):
    models = served(server, "opus-4-6", "gpt-oss", "qwen")
    plan = archehr.tables("wispermed-4", release, models, dry_run=True)
    assert "100 to 100 calls" in plan.summary and not server.calls

    report = archehr.tables("wispermed-4", release, models)
    assert len(server.calls) == 100
    for result in report.results["wispermed-4"]:
        assert "upload the submission" in result.reason and (result.run.folder / "submission.zip").exists()
    archehr.tables("wispermed-4", release, models)
    assert len(server.calls) == 100


def test_own_data_gives_differences_in_a_folder_that_git_ignores(release, server):
    def answer(call):
        broken = call.body["user"] == "gpt-5-1"
        return completion("Hard to say.") if broken else completion()

    server.answer = answer
    report = archehr.tables("wispermed-8", release, served(server, "gpt-5-1", "gpt-5-2", "opus-4-6"))
    rows = pd.read_csv("outputs/own-tables/tables/wispermed-8.csv").set_index("row")
    best, broken = rows.loc["Opus 4.6"], rows.loc["GPT-5.1"]
    assert best["micro_f1_difference"] == pytest.approx(best["micro_f1"] - 97.5, abs=1e-3)
    assert best["micro_f1_low"] <= best["micro_f1"] <= best["micro_f1_high"] and best["parse_failures"] == 0
    assert pd.isna(broken["micro_f1"]) and broken["parse_failures"] == 100
    assert "20 of 20 cases failed" in report.markdown
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_a_row_that_is_tuned_on_its_own_split_runs_in_two_folds(release):
    model = Scripted(tutor_and_student)
    table = TABLES["gigitai-4"]
    row = next(row for row in table.rows if row.method == "dspy_direct")
    profile = Profile(release)
    profile.model, profile.training = lambda _, names, *__, **___: model if names else "", lambda _: {"trials": 1}
    with patch("archehr.papers.learned_rows.digest", lambda value: value[1]):
        result = measure_row(table, row, profile)
    assert result.reason == "In two folds." and len(result.scores.cases) == 20


def test_lack_of_consent_stops_a_table(release, monkeypatch):
    monkeypatch.setattr("archehr.models.servers.guarded_client", lambda *_, **__: pytest.fail("a client was made"))
    with pytest.raises(PrivacyError):
        archehr.tables("wispermed-8", release)


def test_every_figure_is_drawn(release, server, monkeypatch):
    verdicts = "PASS a\nFAIL b\nPASS c\nPASS d\nPASS e"
    server.answer = lambda call: (
        completion(verdicts) if "Judge" in call.body["messages"][0]["content"] else completion("[2]")
    )
    for name, labels in {
        "gigitai-2": ("BM25", "SCEV"),
        "gigitai-3": ("SCEV, GPT-5",),
        "gigitai-4": ("Constitutional, Opus 4.5",),
    }.items():
        rows = [row for row in TABLES[name].rows if row.label in labels]
        monkeypatch.setitem(TABLES, name, replace(TABLES[name], rows=rows))
    report = archehr.tables("gigitai-2 gigitai-3 gigitai-4", models=served(server, "gpt-5", "opus-4-5"))
    assert {path.name for path in report.figures} == {path.name for path in (ROOT / "figures").glob("*.png")}
    assert len(report.figures) == 6 and "own-tables" in str(report.figures[0])


def test_the_retirement_dates_are_those_that_the_sdks_list():
    notices = read_toml("retirements")
    deprecated = inspect.getsource(chat_model).partition("Deprecated values:")[2]
    for table in published_tables().values():
        for short, model in table.models.items():
            name = Spec.parse(model).name.removeprefix("openai/")
            dates = re.findall(rf'"{re.escape(name)}"[^:]*:\s+Announced\s+shutdown\s+date:\s+([\d-]+)', deprecated)
            if claude := next((date for old, date in DEPRECATED_MODELS.items() if old in name), None):
                dates = [f"{pd.Timestamp(claude):%Y-%m-%d}"]
            assert re.findall(r"\d{4}-\d\d-\d\d", notices.get(short, "")) == dates, short


def test_a_retiring_model_is_named_on_its_rows_and_in_a_dry_run_and_never_replaced(tmp_path):
    table, release = published_tables()["gigitai-2"], tmp_path / "release"
    for split in ("dev", *table.splits):
        shutil.copytree(SAMPLE / "dev", release / split, dirs_exist_ok=True)
    lines = archehr.tables("gigitai-2", release, dry_run=True).markdown.splitlines()
    on_gpt_5 = [line for line in lines if "openai:gpt-5 " in line]
    assert on_gpt_5 and all("2026-12-11" in line for line in on_gpt_5)
    assert "2026-12-11" not in archehr.tables("gigitai-2", release, "gpt-5=openai:mine", dry_run=True).markdown
    assert published_frame(table)["remark"].str.contains("2026-12-11").sum() == len(on_gpt_5)
