"""hf: beside vLLM and llama.cpp at Q8_0: 16 greedy answers, with each model already loaded."""

import json
import sys

import archehr
from archehr.data import KEY_NAME, SAMPLE
from archehr.models.engines import unload_engine
from benchmarks.common import make, report, scratch, timed
from tests.support.data import copy_split
from tests.support.llama import llama_server

MODELS = ("SmolLM2-360M-Instruct", "SmolLM2-1.7B-Instruct")
METHODS = {"zero-shot": "constrained", "few-shot": "few_shot"}
CASES, WARM_UP, SLOTS, SLOT_TOKENS, KV_CACHE_GB = "21-36", "40", 16, 4096, 6
OPTIONS = {"temperature": 0, "max_tokens": 160}


def answering(model, **limits):
    """For each method: the time, and the tokens read and written."""
    results = {}
    with scratch() as folder:
        data = copy_split(folder / "data", "test")
        (data / KEY_NAME).unlink()  # so that nothing is scored

        def answer(method, cases):
            arguments = {"cases": cases, "options": OPTIONS, "out": folder / f"{method}-{cases}"}
            return archehr.run("answer", data, method, model, SAMPLE / "dev", **arguments, **limits)

        answer(METHODS["zero-shot"], WARM_UP)
        for name, method in METHODS.items():
            seconds, run = timed(lambda method=method: answer(method, CASES))
            calls = [call for trace in run.traces() for call in trace["calls"]]
            results[name] = [seconds, *(sum(call[key] for call in calls) for key in ("input_tokens", "output_tokens"))]
    unload_engine()
    return results


def in_vllms_environment(model):
    output = make("in-vllm", f"KV_CACHE_GB={KV_CACHE_GB}", f"COMMAND=python -m benchmarks.generation '{model}'")
    return json.loads(output.splitlines()[-1])


def on_llama_cpp(name):
    make(f".tools/{name}.Q8_0.gguf")
    with llama_server(f"{name}.Q8_0", "--ctx-size", SLOTS * SLOT_TOKENS, "--parallel", SLOTS) as url:
        return answering(f"openai:smollm2@{url}/v1", concurrency=SLOTS)


def main():
    for name in MODELS:
        engines = {
            "hf:": answering(f"hf:HuggingFaceTB/{name}"),
            "vLLM": in_vllms_environment(f"vllm:HuggingFaceTB/{name}?enforce_eager=true&max_model_len={SLOT_TOKENS}"),
            "llama.cpp": on_llama_cpp(name),
        }
        for method in METHODS:
            for engine, results in engines.items():
                seconds, read, written = results[method]
                relative = f"{seconds / engines['hf:'][method][0]:.1f} times ours"
                report(f"{name}, {method}, {engine}", seconds, f"{relative}; {read:,} tokens in, {written:,} out")


if __name__ == "__main__":
    print(json.dumps(answering(sys.argv[1])))
