"""The `vllm:` backend: against the pinned release's source, and for real where there is a GPU."""

import ast
import json
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoTokenizer

import archehr
from archehr.vllm_engine import LORA_RANKS, VLLM
from tests.support.llama import TOOLS

SMOL, SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct", TOOLS / "vllm"
needs_source = pytest.mark.skipif(not SOURCE.exists(), reason="needs vLLM's source: `make test-tools`")


def definition(file, *path):
    node = ast.parse((SOURCE / file).read_text("utf-8"))
    for name in path:
        node = [child for child in node.body if getattr(child, "name", None) == name][-1]
    return node


def names(file, *path):
    """A function's parameters, or a class's fields, in order."""
    node = definition(file, *path)
    if isinstance(node, ast.FunctionDef):
        return [argument.arg for argument in (*node.args.args, *node.args.kwonlyargs) if argument.arg != "self"]
    return [child.target.id for child in node.body if isinstance(child, ast.AnnAssign)]


def bound(known, *arguments, **keywords):
    assert set(keywords) <= set(known), set(keywords) - set(known)
    return SimpleNamespace(**dict(zip(known, arguments, strict=False)), **keywords)


@pytest.fixture
def engine(monkeypatch, fresh_cache):
    """A stand-in for vLLM that takes only the arguments, and has only the fields, that the real source has."""
    seen = SimpleNamespace(batches=[])

    def like(file, *path):
        known = names(file, *path)
        return lambda *arguments, **keywords: bound(known, *arguments, **keywords)

    def generate(*arguments, **keywords):
        call = like("entrypoints/llm.py", "LLM", "generate")(*arguments, **keywords)
        seen.batches.append(call)
        verdict = {"explanation": "", "passed": True}
        completion, output = like("outputs.py", "CompletionOutput"), like("outputs.py", "RequestOutput", "__init__")
        outputs = []
        for settings in call.sampling_params:
            schema = settings.structured_outputs and settings.structured_outputs.json["properties"]["verdicts"]
            text = json.dumps({"verdicts": dict.fromkeys(schema["required"], verdict)}) if schema else "An answer."
            outputs.append(output(outputs=[completion(text=text, token_ids=[1, 2], finish_reason="stop")]))
        return outputs

    def make(**arguments):
        known = names("entrypoints/llm.py", "LLM", "__init__") + names("engine/arg_utils.py", "EngineArgs")
        seen.arguments = bound(known, **arguments)
        like("config/structured_outputs.py", "StructuredOutputsConfig")(**arguments["structured_outputs_config"])
        assert names("entrypoints/llm.py", "LLM", "get_tokenizer") == []
        assert "self.model_config" in ast.unparse(definition("entrypoints/llm.py", "LLM", "__init__"))
        config = like("config/model.py", "ModelConfig")(max_model_len=8192)
        return SimpleNamespace(
            generate=generate, get_tokenizer=lambda: AutoTokenizer.from_pretrained(SMOL), model_config=config
        )

    modules = {
        "vllm": {"LLM": make, "__spec__": ModuleSpec("vllm", None)},
        "vllm.lora.request": {"LoRARequest": like("lora/request.py", "LoRARequest")},
        "vllm.sampling_params": {
            name: like("sampling_params.py", name) for name in ("SamplingParams", "StructuredOutputsParams")
        },
    }
    for name, attributes in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**attributes))
    monkeypatch.setattr("archehr.engines._batcher.quiet_seconds", 0.5)
    return seen


@needs_source
def test_a_three_stage_method_reaches_vllm_as_three_batches(engine):
    archehr.run("answer", None, "constitutional", f"vllm:{SMOL}?tensor_parallel_size=2&pipeline_parallel_size=2")
    assert [len(batch.prompts) for batch in engine.batches] == [20, 20, 20]
    assert engine.arguments.enable_prefix_caching and engine.arguments.pipeline_parallel_size == 2
    first = engine.batches[0]
    assert set(first.prompts[0]) <= set(names("inputs/llm.py", "TokensPrompt"))
    assert (first.sampling_params[0].max_tokens, first.sampling_params[0].temperature) == (500, 0.3)


@needs_source
def test_an_adapter_is_passed_with_a_rank_that_vllm_allows(engine, tmp_path):
    (tmp_path / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": SMOL, "r": 24}))
    archehr.run("answer", None, "constrained", f"vllm:{tmp_path}", cases="21")
    assert (engine.arguments.model, engine.arguments.enable_lora, engine.arguments.max_lora_rank) == (SMOL, True, 32)
    assert engine.batches[0].lora_request.lora_path == str(tmp_path)
    assert f"MaxLoRARanks = Literal[1, {', '.join(map(str, LORA_RANKS))}]" in (SOURCE / "config/lora.py").read_text()


@needs_source
def test_the_options_left_out_of_the_cache_key_exist():
    assert VLLM.arranging_options <= set(names("engine/arg_utils.py", "EngineArgs"))


@pytest.mark.skipif(not (torch.cuda.is_available() and find_spec("vllm")), reason="needs a GPU and the vllm extra")
def test_on_a_gpu(fresh_cache):
    model = f"vllm:{SMOL}?gpu_memory_utilization=0.3"
    assert archehr.run("evidence", None, "scev", model).record["replies"] == {"usable": 100}
    assert len(archehr.run("answer", None, "constrained", model).submission) == 20
