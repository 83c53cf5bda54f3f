"""hf: beside a plain `generate` loop and llama.cpp: 40 answers from SmolLM2-360M, greedy, in float32."""

import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import archehr
from benchmarks.common import report, scratch, timed
from tests.support.data import many_cases
from tests.support.llama import llama_server

MODEL, MAX_TOKENS, ENOUGH_WORDS = "HuggingFaceTB/SmolLM2-360M-Instruct", 160, 80


def plain_loop(conversations):
    """Returns the replies, and the time that went on words beyond the limit, which archehr doesn't write."""
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    replies, beyond_limit = [], 0
    for messages in conversations:
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        start, times_past_limit = inputs["input_ids"].shape[1], []

        def watch(ids, scores, start=start, times=times_past_limit):
            if len(tokenizer.decode(ids[0, start:]).split()) > ENOUGH_WORDS:
                times.append(time.perf_counter())
            return torch.tensor([False])

        ids = model.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False, stopping_criteria=[watch])
        beyond_limit += times_past_limit[-1] - times_past_limit[0] if times_past_limit else 0
        replies.append(tokenizer.decode(ids[0, start:], skip_special_tokens=True).strip())
    return replies, beyond_limit


def main():
    with scratch() as folder:
        data = many_cases(folder / "data", 40, with_key=False)
        options = {"temperature": 0, "max_tokens": MAX_TOKENS}

        def answer(model, **limits):
            return archehr.run("answer", data, "constrained", model, out=folder / "run", options=options, **limits)

        ours, run = timed(lambda: answer(f"hf:{MODEL}"))
        calls = [trace["calls"][0] for trace in run.traces()]
        report("archehr, hf: (constrained)", ours, f"{sum(call['input_tokens'] for call in calls):,} prompt tokens")

        plain, (replies, beyond_limit) = timed(lambda: plain_loop([call["messages"] for call in calls]))
        same = sum(reply.startswith(call["text"]) for reply, call in zip(replies, calls, strict=True))
        report("a plain generate loop", plain, f"{plain / ours:.1f} times ours; {same} of 40 replies the same")
        stopped = plain - beyond_limit
        report("the same loop, if it also stopped at the word limit", stopped, f"{stopped / ours:.1f} times ours")

        with llama_server(MODEL.partition("/")[2], "--ctx-size", 8 * 2048, "--parallel", 8) as url:
            served, _ = timed(lambda: answer(f"openai:smollm2@{url}/v1", concurrency=8))
        report("archehr, openai: on llama.cpp with 8 slots", served, f"{served / ours:.1f} times ours")
