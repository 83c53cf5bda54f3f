"""hf: beside vLLM and llama.cpp at Q8_0: greedy answers, with each model already loaded."""

import json
import subprocess
import sys
from contextlib import suppress

import archehr
from archehr.data import KEY_NAME, SAMPLE
from archehr.models.calls import Request
from archehr.models.engines import unload_engine
from archehr.models.lm import Models
from benchmarks.common import make, report, scratch, timed
from tests.support.data import copy_split
from tests.support.llama import llama_server

CASES = {"SmolLM2-360M-Instruct": "21-36", "SmolLM2-1.7B-Instruct": "21-24"}
# llama.cpp reads a shared prefix once for each slot, so with exemplars it does best with one.
SLOTS = {"constrained": 8, "few_shot": 1}
GREEDY = {"temperature": 0, "max_tokens": 160}
OPTIONS = {"constrained": GREEDY, "few_shot": GREEDY | {"n": 1}}
CONTEXT, KV_CACHE_GB = 8192, 3
START_UP = 3  # Seconds
PATIENCE = 2  # llama.cpp is stopped once it has taken this many times as long as hf:


def answering(model, method, cases):
    """The time, and the tokens read and written."""
    with scratch() as folder:
        data = copy_split(folder / "data", "test")
        (data / KEY_NAME).unlink()  # so that nothing is scored
        lm = Models().open(model)[0]
        lm(Request([{"role": "user", "content": "Hello"}], max_tokens=2))  # loads the model
        arguments = {"pool": SAMPLE / "dev", "cases": cases, "options": OPTIONS[method], "out": folder / "run"}
        seconds, run = timed(lambda: archehr.run("answer", data, method, model, **arguments))
        calls = [call for trace in run.traces() for call in trace["calls"]]
    return [seconds, *(sum(call[key] for call in calls) for key in ("input_tokens", "output_tokens"))]


def in_process(model, cases, *methods):
    results = {method: answering(model, method, cases) for method in methods or SLOTS}
    unload_engine()
    return results


def on_vllm(name, cases):
    model = f"vllm:HuggingFaceTB/{name}?enforce_eager=true&max_model_len={CONTEXT}"
    command = f"python -m benchmarks.generation '{model}' {cases}"
    return json.loads(make("in-vllm", f"KV_CACHE_GB={KV_CACHE_GB}", f"COMMAND={command}").splitlines()[-1])


def on_llama_cpp(name, cases, ours):
    make(f".tools/{name}.Q8_0.gguf")
    results = {}
    for method, slots in SLOTS.items():
        flags = ["--ctx-size", 2 * CONTEXT, "--parallel", slots, "--flash-attn", "on"]
        with llama_server(f"{name}.Q8_0", *flags) as url, suppress(subprocess.TimeoutExpired):
            command = [sys.executable, "-m", "benchmarks.generation", f"openai:smollm2@{url}/v1", cases, method]
            results |= json.loads(subprocess.check_output(command, timeout=START_UP + PATIENCE * ours[method][0]))
    return results


def main():
    for name, cases in CASES.items():
        ours = in_process(f"hf:HuggingFaceTB/{name}", cases)
        engines = {"hf:": ours, "vLLM": on_vllm(name, cases), "llama.cpp": on_llama_cpp(name, cases, ours)}
        for method in SLOTS:
            for engine, results in engines.items():
                if method not in results:
                    report(f"{name}, {method}, {engine}", PATIENCE * ours[method][0], "and it had not finished")
                    continue
                seconds, read, written = results[method]
                relative = f"{seconds / ours[method][0]:.2f} times ours"
                report(f"{name}, {method}, {engine}", seconds, f"{relative}; {read:,} tokens in, {written:,} out")


if __name__ == "__main__":
    print(json.dumps(in_process(*sys.argv[1:])))
