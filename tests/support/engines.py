"""Checks that `hf:` and `vllm:` must both pass."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from safetensors.torch import load_file

import archehr
from archehr.core.errors import CaseError
from archehr.models.calls import Request
from archehr.models.lm import Models
from archehr.readers import record
from tests.support.tiny import QUESTION

ORGAN = record(organ={"enum": ["heart", "liver"]})


def replies(model, requests):
    """The reply to each request, or its `CaseError`. They are all asked at once."""
    (lm,) = Models().open(model)

    def ask(request):
        try:
            return lm(request)[0]
        except CaseError as failure:
            return failure

    with ThreadPoolExecutor(len(requests)) as threads:
        return list(threads.map(ask, requests))


def check_thinks_first(model):
    plain = Request(QUESTION, max_tokens=40)
    free, structured, cut_off = replies(model, [plain, replace(plain, schema=ORGAN), replace(plain, max_tokens=3)])
    assert (free.reasoning, free.text, free.finish) == ("Let me see.", "The heart.", "stop")
    assert (structured.reasoning, structured.finish) == ("Let me see.", "stop")
    assert json.loads(structured.text)["organ"] in ("heart", "liver")
    assert (cut_off.text, cut_off.finish) == ("", "length")


def check_trains_and_serves(backend, folder, options=""):
    """QLoRA at a rate so high that a few steps must change what the model says."""
    recipe = {"max_steps": 4, "accumulation": 1, "checkpoints": 1, "learning_rate": 0.02, "four_bit": True, "rank": 24}
    adapter = archehr.finetune("interpret", f"{backend}:{folder}", cases="1-4", options=recipe)
    learnt = load_file(adapter.folder / "adapter_model.safetensors")
    assert all(value.any() for value in learnt.values()) and any("q_proj" in name for name in learnt)
    request = [Request(QUESTION, max_tokens=3)]
    models = adapter.model + options, f"hf:{adapter.folder}", f"hf:{folder}"
    served, merged, base = ([reply.reasoning + reply.text for reply in replies(model, request)] for model in models)
    assert served == merged != base
    return adapter
