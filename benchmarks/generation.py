"""hf: beside vLLM and llama.cpp at Q8_0: greedy answers, with each model already loaded."""

import json
import sys

import archehr
from archehr.data import KEY_NAME, SAMPLE
from archehr.models.engines import unload_engine
from benchmarks.common import make, report, scratch, timed
from tests.support.data import copy_split
from tests.support.llama import llama_server

CASES = {"SmolLM2-360M-Instruct": "21-36", "SmolLM2-1.7B-Instruct": "21-28"}
# llama.cpp reads a shared prefix once for each slot, so with exemplars it does best with one.
SLOTS = {"constrained": 8, "few_shot": 1}
OPTIONS = {"temperature": 0, "max_tokens": 160}
CONTEXT, KV_CACHE_GB = 8192, 5


def answering(model, method, cases, **limits):
    """The time, and the tokens read and written."""
    with scratch() as folder:
        data = copy_split(folder / "data", "test")
        (data / KEY_NAME).unlink()  # so that nothing is scored
        archehr.run("interpret", data, "zero_shot", model, out=folder / "warm-up", cases="40")
        arguments = {"pool": SAMPLE / "dev", "cases": cases, "options": OPTIONS, "out": folder / "run", **limits}
        seconds, run = timed(lambda: archehr.run("answer", data, method, model, **arguments))
        calls = [call for trace in run.traces() for call in trace["calls"]]
    return [seconds, *(sum(call[key] for call in calls) for key in ("input_tokens", "output_tokens"))]


def in_process(model, cases):
    results = {method: answering(model, method, cases) for method in SLOTS}
    unload_engine()
    return results


def on_vllm(name, cases):
    model = f"vllm:HuggingFaceTB/{name}?enforce_eager=true&max_model_len={CONTEXT}"
    command = f"python -m benchmarks.generation '{model}' {cases}"
    return json.loads(make("in-vllm", f"KV_CACHE_GB={KV_CACHE_GB}", f"COMMAND={command}").splitlines()[-1])


def on_llama_cpp(name, cases):
    make(f".tools/{name}.Q8_0.gguf")
    results = {}
    for method, slots in SLOTS.items():
        with llama_server(f"{name}.Q8_0", "--ctx-size", 2 * CONTEXT, "--parallel", slots) as url:
            results[method] = answering(f"openai:smollm2@{url}/v1", method, cases, concurrency=slots)
    return results


def main():
    for name, cases in CASES.items():
        ours = in_process(f"hf:HuggingFaceTB/{name}", cases)
        engines = {"hf:": ours, "vLLM": on_vllm(name, cases), "llama.cpp": on_llama_cpp(name, cases)}
        for method in SLOTS:
            for engine, results in engines.items():
                seconds, read, written = results[method]
                relative = f"{seconds / ours[method][0]:.1f} times ours"
                report(f"{name}, {method}, {engine}", seconds, f"{relative}; {read:,} tokens in, {written:,} out")


if __name__ == "__main__":
    print(json.dumps(in_process(*sys.argv[1:])))
