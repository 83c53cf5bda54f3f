"""Every recipe, for a few steps on a tiny random model. The chapter on fine-tuning trains a real one."""

import subprocess

import pytest
from openpyxl import Workbook
from safetensors.torch import load_file

import archehr
from archehr.core.errors import InputError
from archehr.data import SAMPLE
from archehr.models.weights import Weights
from archehr.training.adapters import Adapter
from archehr.training.pairs import load_extra
from archehr.training.recipes import RECIPES
from archehr.training.tokens import reply_tokens
from archehr.training.trainable import load_trainable
from tests.support.command import ROOT, start, wait_until
from tests.support.engines import check_trains_and_serves
from tests.support.scripted import Scripted
from tests.support.tiny import WORDS, save_papers_model, save_random, tiny_tokenizer, tokenizer_of

QUICK = {"max_steps": 2, "accumulation": 2, "checkpoints": 2}


def weights(adapter):
    return load_file(adapter.folder / "adapter_model.safetensors")


@pytest.mark.parametrize(("task", "recipe"), [(task, recipe) for task in RECIPES for recipe in RECIPES[task]])
def test_a_recipe_trains_an_adapter_that_runs(task, recipe, tiny_model):
    settings, teacher = RECIPES[task][recipe], Scripted("Why was it?") if recipe == "sft_distill" else None
    adapter = archehr.finetune(task, tiny_model, recipe, options=QUICK, teacher=teacher)
    record, learnt = adapter.record, [value for name, value in weights(adapter).items() if "lora_B" in name]
    assert record["steps"] == 2 and all(value.any() and value.shape[1] == settings.rank for value in learnt)
    assert (record["pairs"]["validation"] > 0) == (not recipe.endswith("full"))
    assert bool(record["base"]["adapter"]) == (task == "interpret" and recipe.startswith("dpo"))
    assert not teacher or record["pairs"]["training"] == 2 * 18
    assert archehr.run(task, method=record["method"], model=adapter.model, cases="21").predictions["21"]


@pytest.mark.parametrize(("task", "recipe"), [("interpret", "sft"), ("answer", "dpo")])
def test_training_in_bfloat16_gives_an_adapter_that_runs(task, recipe, tiny_model, monkeypatch, tmp_path):
    monkeypatch.setenv("ARCHEHR_DTYPE", "bfloat16")
    adapter = archehr.finetune(task, tiny_model, recipe, out=tmp_path / "adapter", options=QUICK)
    assert all(value.any() for value in weights(adapter).values())
    assert archehr.run(task, method=adapter.record["method"], model=adapter.model, cases="21").predictions["21"]


def test_training_reads_the_prompt_that_inference_sends(tiny_model, monkeypatch):
    trained = []
    monkeypatch.setattr("archehr.training.trainer.train", lambda _, __, *splits: trained.extend(splits[:2]) or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        archehr.finetune("answer", tiny_model, options="seed=1")
    model = Scripted("So.")
    archehr.run("answer", SAMPLE / "dev", "clinical_zero_shot", model, options="n=1")
    training, validation = ([str(pair.messages) for pair in split] for split in trained)
    assert sorted(training + validation) == sorted(str(request.messages) for request in model.requests)
    assert len(validation) == 2


def test_it_stops_early_and_keeps_the_best_checkpoint(tiny_model):
    options = {"learning_rate": 0.1, "max_steps": 40, "checkpoints": 40, "patience": 2, "accumulation": 1, "rank": 4}
    record = archehr.finetune("interpret", tiny_model, options=options).record
    validated = {line["step"]: line["eval_loss"] for line in record["losses"] if "eval_loss" in line}
    assert record["kept_step"] == min(validated, key=validated.get) == record["steps"] - 2 < 38


def test_a_killed_training_resumes_to_the_same_weights(tiny_model, tmp_path, capsys):
    options = ["max_steps=60", "checkpoints=6", "validation=0", "rank=4"]
    process = start("finetune", "interpret", "--model", tiny_model, "--out", tmp_path / "killed", "--options", *options)
    wait_until(lambda: any(tmp_path.glob("killed/checkpoints/checkpoint-20")))
    process.kill()
    process.wait()
    resumed, whole = (
        weights(archehr.finetune("interpret", tiny_model, options=options, out=tmp_path / name))
        for name in ("killed", "whole")
    )
    assert "Resuming from" in capsys.readouterr().err
    assert all(resumed[name].allclose(whole[name], atol=1e-6) for name in whole)


def test_an_adapter_is_private_never_overwritten_and_never_scored_on_its_cases(tiny_model, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    adapter = archehr.finetune("interpret", tiny_model, options=QUICK, out=tmp_path / "adapter")
    assert all(file.stat().st_mode & 0o077 == 0 for file in (adapter.folder, *adapter.folder.iterdir()))
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""
    with pytest.raises(InputError, match="holds another training"):
        archehr.finetune("interpret", tiny_model, options=QUICK | {"rank": 2}, out=adapter.folder)
    with pytest.raises(InputError, match="was trained on case 1"):
        archehr.run("interpret", SAMPLE / "dev", "zero_shot", adapter.model)


def test_meqsums_spreadsheet_adds_training_pairs(tiny_model, tmp_path):
    book = Workbook()
    for row in (["File", "CHQ", "Summary"], ["1.txt", "SUBJECT: gout\nMESSAGE: toe hurts", "What treats gout?"], []):
        book.active.append(row)
    book.save(tmp_path / "MeQSum.xlsx")
    assert [case.narrative for case in load_extra(tmp_path / "MeQSum.xlsx")] == ["SUBJECT: gout\nMESSAGE: toe hurts"]
    adapter = archehr.finetune(
        "interpret", tiny_model, extra=[tmp_path / "MeQSum.xlsx", SAMPLE / "test"], options=QUICK
    )
    assert adapter.record["pairs"] == {"training": 18 + 1 + 20, "validation": 2, "too_long": 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"task": "evidence"}, "Choose from: interpret, answer"),
        ({"model": "openai:m@http://localhost/v1"}, "hf:ID or vllm:ID"),
        ({"recipe": "sft_distill"}, "needs a `teacher`"),
        ({"options": "max_length=5"}, "raise max_length"),
        ({"cases": "1"}, "too few to split"),
    ],
)
def test_wrong_parameters_are_explained(arguments, message, tiny_model):
    with pytest.raises(InputError, match=message):
        archehr.finetune(**{"task": "interpret", "model": tiny_model, **arguments})


def test_an_adapter_of_format_1_opens():
    assert "interpret by sft" in repr(Adapter(ROOT / "tests/stored/adapter-1"))


@pytest.mark.parametrize("kind", ["qwen3_moe", "gpt_oss"])
def test_the_papers_architectures_train_and_run(kind, tmp_path):
    check_trains_and_serves("hf", save_papers_model(kind, tmp_path))


@pytest.mark.parametrize("kind", ["qwen3_moe", "gpt_oss"])
def test_qlora_keeps_the_experts_in_four_bits(kind, tmp_path):
    weights = Weights.find(str(save_papers_model(kind, tmp_path)))

    def bytes_of_experts(four_bit):
        model = load_trainable(weights, RECIPES["answer"]["sft"].but(four_bit=four_bit))
        return sum(value.nbytes for name, value in model.named_parameters() if "experts" in name and "bias" not in name)

    assert bytes_of_experts(False) == 8 * bytes_of_experts(True) > 0


def test_dpo_goes_on_from_a_mixtures_adapter(tmp_path):
    model = f"hf:{save_random('qwen3_moe', tmp_path, vocab_size=len(WORDS.split()), eos_token_id=1)}"
    tiny_tokenizer().save_pretrained(tmp_path)
    adapter = archehr.finetune("interpret", model, "dpo", options=QUICK)
    assert adapter.record["base"]["adapter"] and adapter.record["steps"] == 2


@pytest.mark.parametrize(
    ("family", "learnt"),
    [("opened", "</think>\n\nWhy?<|im_end|>"), ("channels", "<|channel|>final<|message|>Why?<|im_end|>")],
)
def test_a_reasoning_model_learns_to_end_its_thoughts_before_its_reply(family, learnt):
    tokenizer = tokenizer_of(family)
    assert tokenizer.decode(reply_tokens(tokenizer, "Why?")) == learnt
