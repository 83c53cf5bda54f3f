"""The `hf:` engine: real SmolLM2-135M, and tiny random models of other architectures."""

import json
import shutil
from dataclasses import replace
from threading import Event

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

import archehr
from archehr.core.cache import open_store
from archehr.core.errors import CaseError, ModelError
from archehr.data import example
from archehr.models.calls import Request
from archehr.models.engines import chat_tokens
from archehr.models.hf import HuggingFace
from archehr.models.lm import Models
from archehr.models.request_queue import Job
from archehr.models.specs import Spec
from archehr.readers import Ids
from tests.support.engines import ORGAN, check_thinks_first
from tests.support.tiny import QUESTION, REASONERS, SMOL, save_reasoner

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]
QUESTIONS = ["Why?", "Why was the water pill stopped?", "Why was the water pill stopped?", "Say hello, and then stop."]
REQUESTS = [
    Request([{"role": "system", "content": "Be brief."}, {"role": "user", "content": text}], max_tokens=tokens)
    for text, tokens in zip(QUESTIONS, (5, 12, 3, 9), strict=True)
]


def tiny(kind, folder, **extra):
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 8,
    }
    tokens = {"vocab_size": 49152, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 2}
    config = AutoConfig.for_model(kind, num_hidden_layers=2, initializer_range=0.5, **sizes, **tokens, **extra)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(SMOL).save_pretrained(folder)
    return folder


def in_one_batch(model, requests):
    jobs = [Job(request, Event()) for request in requests]
    HuggingFace(Spec.parse(f"hf:{model}")).load()(jobs)
    return [job.reply.exception() or job.reply.result() for job in jobs]


def one_by_one(model, requests):
    tokenizer, texts = AutoTokenizer.from_pretrained(SMOL), []
    for request in requests:
        prompt = torch.tensor([chat_tokens(tokenizer, request.messages)])
        output = model.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=request.max_tokens)
        texts.append(tokenizer.decode(output[0, prompt.shape[1] :], skip_special_tokens=True))
    return texts


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("kind", "extra"),
    [
        (SMOL, None),
        ("qwen2", {}),
        ("qwen3", {}),
        ("qwen3_moe", {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}),
        ("mistral", {"sliding_window": None}),
        ("mistral", {"sliding_window": 8}),
        ("gemma2", {"sliding_window": 8}),
    ],
)
def test_a_batch_gives_what_generate_gives_for_each_alone(kind, extra, device, tmp_path):
    name = SMOL if extra is None else tiny(kind, tmp_path, **extra)
    replies = in_one_batch(f"{name}?device={device}&dtype=float32", REQUESTS)
    expected = one_by_one(AutoModelForCausalLM.from_pretrained(name, dtype="float32"), REQUESTS)
    assert [reply.text for reply in replies] == expected


def test_a_sample_depends_on_its_number_and_not_on_its_batch(tmp_path):
    model = tiny("llama", tmp_path)
    samples = [replace(REQUESTS[1], temperature=1, top_p=0.9, sample=number) for number in range(4)]
    together, apart = in_one_batch(model, samples), in_one_batch(f"{model}?batch_size=1", samples)
    assert together == apart and len({reply.text for reply in together}) == 4


def test_even_a_random_model_gives_only_the_notes_ids(tmp_path):
    case = example()[1].keeping({"2", "4"})
    requests = [
        replace(REQUESTS[0], schema=Ids().schema(case), temperature=20, max_tokens=99, sample=n) for n in range(20)
    ]
    replies = in_one_batch(tiny("llama", tmp_path), requests)
    assert {id for reply in replies for id in json.loads(reply.text)["sentence_ids"]} == {"2", "4"}


def test_a_prompt_over_the_context_fails_alone(tmp_path):
    long = Request([{"role": "user", "content": "word " * 100}])
    failed, answered = in_one_batch(tiny("llama", tmp_path, max_position_embeddings=64), [long, REQUESTS[0]])
    assert isinstance(failed, CaseError) and failed.kind == "too_long" and answered.output_tokens == 5


def test_an_adapter_folder_is_a_model_and_part_of_the_cache_key(tmp_path):
    base = tiny("llama", tmp_path / "base")

    def adapted(seed):
        torch.manual_seed(seed)
        config = LoraConfig(r=4, lora_alpha=64, target_modules=["q_proj", "v_proj"], init_lora_weights=False)
        model = get_peft_model(AutoModelForCausalLM.from_pretrained(base), config)
        model.save_pretrained(tmp_path / "adapter")
        (lm,) = Models().open(f"hf:{tmp_path / 'adapter'}")
        reply, cached = lm(REQUESTS[1])
        assert not cached and reply.text == one_by_one(model, REQUESTS[1:2])[0].strip()
        return reply.text

    assert adapted(1) != adapted(2)


def test_half_precision_keeps_an_adapters_smallest_changes(tmp_path):
    base = AutoModelForCausalLM.from_pretrained(tiny("llama", tmp_path / "base"))
    base.model.layers[0].mlp.down_proj.weight.data = torch.tensor([1.0, -1.0]).repeat(32, 16)
    base.save_pretrained(tmp_path / "base")
    adapted = get_peft_model(base, LoraConfig(r=1, lora_alpha=1, target_modules=["down_proj"]))
    for name, weight in adapted.named_parameters():
        if "lora_" in name:
            weight.data.fill_(0.01)  # which adds 0.0001 to each weight
    adapted.save_pretrained(tmp_path / "adapter")
    model = HuggingFace(Spec.parse(f"hf:{tmp_path / 'adapter'}?device=cpu&dtype=bfloat16")).load().model
    with torch.inference_mode():
        output = model.model.layers[0].mlp.down_proj(torch.ones(1, 32, dtype=torch.bfloat16))
    assert output[0, 0].item() == pytest.approx(0.0032, rel=0.01)


def test_an_ensemble_loads_each_model_once(tmp_path, monkeypatch):
    folders = [tiny("llama", tmp_path / "a"), shutil.copytree(tmp_path / "a", tmp_path / "b")]
    loads, load = [], HuggingFace.load
    monkeypatch.setattr(HuggingFace, "load", lambda backend: loads.append(backend.spec.name) or load(backend))
    archehr.run("evidence", None, "majority", [f"hf:{folder}" for folder in folders], cases="21-26")
    assert sorted(loads) == list(map(str, folders))


def test_a_model_that_cannot_load_stops_every_case(tmp_path):
    (tiny("llama", tmp_path) / "model.safetensors").unlink()
    with pytest.raises(ModelError, match="can't be loaded"):
        archehr.run("evidence", None, "zero_shot", f"hf:{tmp_path}")


@pytest.mark.parametrize("family", REASONERS)
def test_a_reasoning_model_thinks_first_and_meets_the_schema_after(family, tmp_path):
    check_thinks_first(f"hf:{save_reasoner(family, tmp_path)}?thinking={family == 'optional'}")


def test_a_cached_reply_that_a_schema_kept_inside_a_thought_is_asked_for_again(tmp_path):
    model, request = f"hf:{save_reasoner('opened', tmp_path)}", Request(QUESTION, schema=ORGAN)
    (lm,) = Models().open(model)
    open_store().put({lm._prefix + request.key: json.dumps({"text": '<think>{"organ": "heart"}'}).encode()})
    assert "organ" in json.loads(lm(request)[0].text)
