"""Both SDKs against a real model in a real llama.cpp server, on loopback."""

import pytest

import archehr
from archehr.data import example
from archehr.runs import RunFailed
from archehr.trials import SMALL_MODEL
from tests.support.llama import SERVER, TOOLS, llama_server

MODEL = "SmolLM2-135M-Instruct"
pytestmark = pytest.mark.skipif(
    not (SERVER.exists() and (TOOLS / f"{MODEL}.gguf").exists()), reason="needs llama.cpp: `make test-tools`"
)
both = pytest.mark.parametrize("api", ["openai", "anthropic"])


@pytest.fixture(scope="module")
def url():
    with llama_server(MODEL, "--ctx-size", 512, "--parallel", 1) as running:
        yield f"{running}/v1"


@both
def test_a_greedy_reply_is_the_one_that_transformers_gives(api, url):
    served, local = (
        archehr.run("interpret", example(), "zero_shot", model, options="n=1 temperature=0")
        for model in (f"{api}:smollm2@{url}", SMALL_MODEL)
    )
    assert served.submission == local.submission
    served_call, local_call = (next(run.traces())["calls"][0] for run in (served, local))
    assert served_call["input_tokens"] == local_call["input_tokens"] and served_call["sent"]["temperature"] == 0


@pytest.mark.parametrize(("task", "method"), [("evidence", "zero_shot"), ("align", "joint")])
def test_the_server_enforces_our_schemas(task, method, url):
    run = archehr.run(task, example(), method, f"openai:smollm2@{url}")
    assert run.record["replies"] == {"usable": 1}


@both
def test_a_prompt_over_the_context_is_recognised(api, url):
    with pytest.raises(RunFailed, match="case 21: too_long"):
        archehr.run("answer", None, "constrained", f"{api}:smollm2@{url}", cases="21")
