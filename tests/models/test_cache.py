"""Never paying twice: resuming, sharing, merging, caps and Message Batches."""

import json
import shutil
import threading
import time
from collections import Counter

import numpy as np
import pytest

import archehr
from archehr.combinators import Samples, Several, Vote
from archehr.core.errors import InputError
from archehr.local.activations import attention_shares, sentence_states
from archehr.local.signals import similarities
from archehr.models.calls import Request
from archehr.models.lm import Models
from archehr.models.specs import Spec
from archehr.runs import RunFailed
from tests.support.command import ROOT, imports_of, start, wait_until
from tests.support.scripted import Scripted, ids
from tests.support.server import completion, error


def by_seed(call):
    return completion(json.dumps(ids({str(1 + call.body["seed"] % 3)})))


def usage(run):
    (use,) = run.record["models"].values()
    return use


def test_a_killed_run_resumes_without_repeating_a_completed_call(server, tmp_path, monkeypatch):
    held, released = [], threading.Event()

    def stall_after_forty(call):
        if len(server.calls) > 40 and not released.is_set():
            held.append(call)
            released.wait()
        return by_seed(call)

    server.answer = stall_after_forty
    process = start(
        "run", "evidence", "--method", "scev", "--model", server.openai, "--concurrency", 4, "--out", tmp_path
    )
    wait_until(lambda: len(held) == 4)
    time.sleep(0.5)  # the last replies are on their way to the cache
    process.kill()
    process.wait()
    released.set()

    resumed = archehr.run("evidence", method="scev", model=server.openai, out=tmp_path)
    times_asked = Counter(call.body["seed"] for call in server.calls)
    assert len(times_asked) == 100
    assert {seed for seed, times in times_asked.items() if times > 1} == {call.body["seed"] for call in held}
    assert not (tmp_path / "incomplete").exists()

    monkeypatch.setenv("ARCHEHR_CACHE", str(tmp_path / "another"))
    assert archehr.run("evidence", method="scev", model=server.openai).submission == resumed.submission


def test_two_processes_share_the_cache(server, tmp_path):
    common = ["run", "evidence", "--method", "scev", "--model", server.openai]
    processes = [start(*common, "--cases", cases) for cases in ("21-30", "31-40")]
    assert [process.wait() for process in processes] == [0, 0]
    use = usage(archehr.run("evidence", method="scev", model=server.openai, cache_only=True))
    assert (use["calls"], use["cache_hits"], len(server.calls)) == (0, 100, 100)


def test_a_cached_rerun_loads_no_model_and_no_sdk(server):
    arguments = {"method": "sbert_llm", "model": server.openai, "cases": "21", "options": "k=99"}
    archehr.run("evidence", **arguments)
    assert not imports_of(f"import archehr; archehr.run('evidence', **{arguments})") & {"torch", "openai"}


def test_identical_requests_in_flight_are_one_call():
    model = Scripted(lambda request: time.sleep(0.3) or ids("2"))
    same_thrice = Vote(Several((archehr.method("evidence", "zero_shot"),) * 3))
    use = usage(archehr.run("evidence", method=same_thrice, model=model, cases="21"))
    assert (len(model.requests), use["calls"], use["cache_hits"]) == (1, 1, 2)


def test_any_change_that_could_change_the_reply_misses_the_cache(server):
    def run(model=server.openai, **options):
        archehr.run(
            "evidence", None, "zero_shot", model, cases="21", options=options, concurrency=len(server.calls) + 1
        )
        return len(server.calls)

    assert [run(), run(), run(temperature=0.5), run(instruction="Other."), run(f"{server.openai}?top_k=5")] == [
        1,
        1,
        2,
        3,
        4,
    ]
    server.models = [{"id": "other-weights.gguf"}]
    assert [run(), run()] == [5, 5]


def test_cache_only_fails_on_a_miss(server):
    with pytest.raises(RunFailed, match="cache_miss"):
        archehr.run("evidence", method="zero_shot", model=server.openai, cache_only=True)
    assert not server.calls


def test_a_cache_of_format_1_is_read(fresh_cache):
    shutil.copytree(ROOT / "tests/stored/cache-1", fresh_cache / "v1")
    backend = Scripted()
    backend.spec = Spec("scripted", "stored")
    (lm,) = Models(cache_only=True).open(backend)
    reply, _ = lm(Request([{"role": "user", "content": "Hello"}], temperature=0.3, sample=1))
    assert (reply.text, reply.output_tokens) == ("Stored.", 10)


def test_a_cap_on_calls_is_exact_and_a_rerun_goes_on(server):
    arguments = {"method": "zero_shot", "model": server.openai, "max_calls": 12}
    with pytest.raises(RunFailed, match="8 of 20 cases failed"):
        archehr.run("evidence", **arguments)
    assert len(server.calls) == 12
    assert usage(archehr.run("evidence", **arguments))["calls"] == 8


def test_a_cap_on_tokens_holds_with_many_calls_in_flight(server):
    server.answer = lambda call: completion(prompt_tokens=1500)
    with pytest.raises(RunFailed, match="max_total_tokens") as failure:
        archehr.run("evidence", method="zero_shot", model=server.openai, max_total_tokens=10_000)
    use = usage(failure.value.run)
    assert 5_000 < use["input_tokens"] + use["output_tokens"] <= 10_000


def test_cost_is_reported_only_where_there_is_a_price(server, tmp_path, monkeypatch):
    assert usage(archehr.run("evidence", None, "zero_shot", server.openai, cases="21"))["cost"] is None
    (tmp_path / "settings.ini").write_text("[prices]\nopenai:fake = 10, 100\n")
    monkeypatch.setenv("ARCHEHR_SETTINGS", str(tmp_path / "settings.ini"))
    use = usage(archehr.run("evidence", None, "zero_shot", server.openai, cases="21-23"))
    assert (use["cost"], use["reused_cost"]) == pytest.approx((0.004, 0.002))


def test_a_misspelt_setting_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "settings.ini").write_text("[defaults]\nalow_remote = a.example\n")
    monkeypatch.setenv("ARCHEHR_SETTINGS", str(tmp_path / "settings.ini"))
    with pytest.raises(InputError, match="Did you mean 'allow_remote'"):
        archehr.run("evidence", method="all")


def test_a_message_batch_survives_a_restart(server, tmp_path):
    model, server.batches_ended = f"{server.anthropic}?batch=true", False
    process = start("run", "evidence", "--method", "zero_shot", "--model", model)
    wait_until(lambda: server.batches)
    time.sleep(1)
    process.kill()
    process.wait()

    server.batches_ended = True
    assert len(archehr.run("evidence", method="zero_shot", model=model).submission) == 20
    (batch,) = server.batches
    assert len(batch.body["requests"]) == 20 and batch.headers["anthropic-version"] == "2023-06-01"
    archehr.run("evidence", method="zero_shot", model=server.anthropic)
    assert not server.calls


def test_only_what_failed_in_a_batch_is_submitted_again(server):
    arguments = {"method": "zero_shot", "model": f"{server.anthropic}?batch=true", "cases": "21-24"}
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    server.first = [{"type": "expired"}, {"type": "errored", "error": overloaded}]
    with pytest.raises(RunFailed, match="2 of 4 cases failed"):
        archehr.run("evidence", **arguments)
    archehr.run("evidence", **arguments)
    assert [len(batch.body["requests"]) for batch in server.batches] == [4, 2]


@pytest.mark.parametrize("fault", [completion("Hard to say."), error(400, "The prompt is too long.")])
def test_a_run_with_failed_prompts_is_replayed_by_cache_only_and_asked_again_otherwise(fault, server):
    def run(**arguments):
        voters = Vote(
            Samples(archehr.method("evidence", "zero_shot"), n=2, temperatures=(0, 1), tolerate_failures=True)
        )
        return archehr.run("evidence", None, voters, server.openai, cases="21", **arguments)

    server.answer = lambda call: fault if call.body["temperature"] else completion()
    first, calls = run(), len(server.calls)
    replayed = run(cache_only=True)
    assert (replayed.submission, replayed.record["replies"]) == (first.submission, first.record["replies"])
    assert len(server.calls) == calls
    server.answer = lambda call: completion()
    assert run().record["replies"] == run(cache_only=True).record["replies"] == {"usable": 2}


def test_a_new_version_of_the_signals_misses_the_cache(fresh_cache, monkeypatch):
    computed = []
    monkeypatch.setattr("archehr.local.activations._states", lambda *_: computed.append("states") or np.ones((1, 2)))
    monkeypatch.setattr(
        "archehr.local.activations._attention", lambda *_: computed.append("attention") or np.ones((1, 1, 2))
    )
    monkeypatch.setattr("archehr.local.signals._cosines", lambda *_: computed.append("cosines") or np.ones((1, 1, 2)))
    for version in (1, 1, 2):
        monkeypatch.setattr("archehr.local.activations.SIGNALS_VERSION", version)
        sentence_states("Why?", ["So."]), attention_shares("Why?", ["So."], ["Yes."]), similarities(["Why?"], ["So."])
    assert computed == ["states", "attention", "cosines"] * 2
