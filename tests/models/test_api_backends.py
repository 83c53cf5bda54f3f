"""Both SDKs against a loopback server that misbehaves on demand."""

import json
import time

import pytest

import archehr
from archehr.cli import main
from archehr.core.errors import ModelError
from archehr.runs import RunFailed
from tests.support.command import ROOT
from tests.support.llama import free_port
from tests.support.server import IDS, Response, completion, error, message

both = pytest.mark.parametrize("api", ["openai", "anthropic"])


def reply(api, text, cut_off=False):
    if api == "openai":
        return completion(text, "length" if cut_off else "stop")
    return message(text, "max_tokens" if cut_off else "end_turn")


def select(model, **arguments):
    return archehr.run("evidence", **{"method": "zero_shot", "model": model, "cases": "21", **arguments})


def failure_of(model, **arguments):
    with pytest.raises(RunFailed) as failure:
        select(model, **arguments)
    assert not list(failure.value.run.folder.parent.rglob("submission.*"))
    return failure.value.run.failures["21"]["kind"]


@both
def test_rate_limits_and_server_errors_are_retried_as_asked(api, server):
    server.first = [error(429, retry_after="1"), error(500), error(529)]
    assert select(getattr(server, api)).predictions == {"21": ["2"]}
    assert len(server.calls) == 4 and server.calls[1].time - server.calls[0].time >= 1


@both
def test_a_time_out_is_retried(api, server, monkeypatch):
    monkeypatch.setenv("ARCHEHR_TIMEOUT", "1")
    server.first = [lambda call: time.sleep(1.5)]
    assert select(getattr(server, api)).predictions == {"21": ["2"]}
    assert len(server.calls) == 2


@both
@pytest.mark.parametrize("fault", ["server", "empty", "unparseable", "cut_off"])
def test_a_lasting_fault_fails_its_case_and_is_not_cached(api, fault, server):
    replies = {"empty": (None,), "unparseable": ("Hard to say.",), "cut_off": ('{"sentence_ids": ["1", ', True)}
    working, server.answer = server.answer, lambda call: reply(api, *replies[fault]) if fault in replies else error(500)
    assert failure_of(getattr(server, api)) == fault
    server.answer = working
    run = select(getattr(server, api))
    assert run.predictions == {"21": ["2"]} and run.record["replies"] == {"usable": 1}


@both
def test_reprompting_recovers_and_a_rerun_replays_it(api, server):
    server.first = [reply(api, None), reply(api, "[999]"), reply(api, f"<think>Is it [1]?</think>{IDS}")]
    first, again = select(getattr(server, api)), select(getattr(server, api))
    assert first.submission == again.submission == [{"case_id": "21", "prediction": ["2"]}]
    assert len(server.calls) == 3 and "no sentence 999" in str(server.calls[2].body["messages"][-1])
    assert next(first.traces())["calls"][2]["reasoning"] == "Is it [1]?"


def test_a_model_that_spends_its_tokens_reasoning_gets_more(server):
    server.first = [completion(None, "length", reasoning="Let me think")]
    select(server.openai)
    assert [call.body["max_completion_tokens"] for call in server.calls] == [1000, 4096]


@pytest.mark.parametrize(
    ("api", "response", "kind"),
    [
        ("openai", completion(None, refusal="I can't help."), "refusal"),
        ("openai", completion("", "content_filter"), "refusal"),
        ("anthropic", message("", "refusal"), "refusal"),
        ("openai", error(400, "This model's maximum context length is 512 tokens."), "too_long"),
        ("openai", completion(prompt_tokens=512), "too_long"),
        ("anthropic", error(400, "prompt is too long: 9 tokens > 8 maximum"), "too_long"),
        ("anthropic", message("", "model_context_window_exceeded"), "too_long"),
        ("openai", error(400, "Input tokens exceed the configured limit of 272000 tokens."), "too_long"),
        ("openai", {"error": {"code": 400, "message": "The maximum context length is 512 tokens."}}, "too_long"),
    ],
)
def test_what_reprompting_cannot_help_fails_at_once(api, response, kind, server):
    server.first = [response]
    assert failure_of(getattr(server, api), options={"instruction": "Read this. " * 300}) == kind
    assert len(server.calls) == 1


@both
@pytest.mark.parametrize("status", [401, 404])
def test_a_bad_key_or_unknown_model_stops_the_run_and_shows_no_key(api, status, server, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv(f"{api.upper()}_API_KEY", "made-up-key")
    server.answer = lambda call: error(status, f"Refused {call.headers['authorization']}")
    flags = ["--method", "scev", "--model", getattr(server, api), "--concurrency", "2", "--out", tmp_path / "run"]
    assert main(["run", "evidence", *map(str, flags)]) == 1
    printed = capsys.readouterr().err
    assert str(status) in printed and "made-up-key" not in printed
    assert len(server.calls) <= 4


@both
def test_a_key_is_sent_and_never_stored(api, server, monkeypatch, tmp_path):
    monkeypatch.setenv(f"{api.upper()}_API_KEY", "made-up-key")
    select(getattr(server, api), out=tmp_path / "run")
    assert "made-up-key" in server.calls[0].headers["authorization"]
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"made-up-key" in file.read_bytes()]


def test_a_server_that_is_down_stops_the_run(fresh_cache, monkeypatch):
    monkeypatch.setenv("ARCHEHR_RETRIES", "0")
    with pytest.raises(ModelError, match="can't connect"):
        select(f"openai:fake@http://127.0.0.1:{free_port()}/v1")


def test_a_redirect_is_not_followed(server):
    server.first = [Response({}, 307, (("location", f"{server.url}/elsewhere"),))]
    with pytest.raises(ModelError, match="307"):
        select(server.openai)
    assert len(server.calls) == 1


def test_a_refused_temperature_is_dropped_aloud_and_recorded(server, capsys):
    server.first = [error(400, "Unsupported value: 'temperature' does not support 0 with this model.")]
    run = select(server.openai, cases="21-22", concurrency=1)
    assert ["temperature" in call.body for call in server.calls] == [True, False, False]
    assert "temperature" not in next(run.traces())["calls"][0]["sent"]
    assert "refuses temperature" in capsys.readouterr().err


def test_openai_gets_the_schema_the_options_and_no_storage(server):
    select(f"{server.openai}?reasoning_effort=low")
    body = server.calls[0].body
    assert (body["store"], body["reasoning_effort"]) == (False, "low")
    schema = body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["sentence_ids"]["items"]["enum"] == archehr.load()[21].sentence_ids


@pytest.mark.parametrize(
    ("model", "version", "sampling"),
    [("claude-opus-4-5", "2023-06-01", {"temperature": 0.2}), ("claude-opus-4-7", "2026-10-21", {})],
)
def test_claude_gets_the_sampling_that_it_takes_and_a_cached_prefix(model, version, sampling, server):
    server.answer = lambda call: message("Why?")
    run = archehr.run("interpret", None, "few_shot", f"anthropic:{model}@{server.url}", cases="21-22", options="n=1")
    first, second = server.calls
    assert first.headers["anthropic-version"] == version
    assert {name: first.body[name] for name in ("temperature", "top_p") if name in first.body} == sampling
    assert next(run.traces())["calls"][0]["sent"] == sampling | {"max_tokens": 64}
    assert first.body["messages"][:-1] == second.body["messages"][:-1]
    assert "cache_control" in first.body["messages"][-2]["content"][0]


def test_claude_gets_one_schema_for_every_case(server):
    select(server.anthropic, cases="21-22")
    first, second = (call.body["output_config"] for call in server.calls)
    assert first == second and first["format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("api_version", ["2", "3"]),
        ("content_parts", ["2", "3"]),
        ("error_inside_200", ["2", "3"]),
        ("citation_marker", "The water pill was paused. |2|\nYour sodium was low. |4|"),
        ("content_filter", "refusal"),
    ],
)
def test_odd_replies_give_their_right_results(name, expected, server):
    fault = json.loads((ROOT / f"tests/faults/replies/{name}.json").read_text())
    server.first = [
        completion(each["message"]["content"]) if "message" in each else Response(each["body"], each.get("status", 200))
        for each in fault["replies"]
    ]
    model = f"openai:fake@{server.url}{fault.get('path', '/v1')}"
    if expected == "refusal":
        assert failure_of(model) == expected
    else:
        run = archehr.run(fault.get("task", "evidence"), None, fault.get("method", "zero_shot"), model, cases="21")
        assert run.predictions == {"21": expected}
    assert len(server.calls) == len(fault["replies"]) and fault.get("needs_query", "") in server.calls[0].path


@both
@pytest.mark.parametrize(
    "broken",
    [
        b'{"id": "c", "choices": [{"mess',
        b"",
        {"error": {"code": "503", "message": "Busy"}},
        {"error": "Busy"},
        {"choices": [{"error": {"code": 502}, "finish_reason": "error"}]},
        completion("Half", "abort"),
    ],
)
def test_a_failure_inside_a_200_is_retried_and_then_costs_only_its_case(api, broken, server, monkeypatch):
    monkeypatch.setenv("ARCHEHR_RETRIES", "1")
    server.first = [Response(broken, 200, (("retry-after-ms", "1"),))] * 3
    assert failure_of(getattr(server, api)) == "server"
    assert select(getattr(server, api)).predictions == {"21": ["2"]}


def test_a_400_for_too_few_tokens_is_asked_again_with_more(server):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    server.first = [error(400, f"{said} Please try again with higher max_tokens.")]
    assert select(server.openai).predictions == {"21": ["2"]}
    assert [call.body["max_completion_tokens"] for call in server.calls] == [1000, 4096]


def test_a_reply_that_failed_claudes_schema_is_discarded(server):
    server.first = [message('{"sentence_ids": ["9"]}', "schema_enforcement_failed")]
    run = select(server.anthropic)
    assert run.predictions == {"21": ["2"]} and run.record["replies"] == {"unparseable": 1, "usable": 1}
    server.answer = lambda call: message(IDS, "schema_enforcement_failed")
    assert failure_of(server.anthropic, options="seed=1") == "unparseable"


def test_claudes_options_keep_the_schema_and_thinking_drops_the_temperature(server):
    select(server.anthropic + '?output_config={"effort":"low"}&thinking={"type":"enabled","budget_tokens":2000}')
    select(server.anthropic + '?thinking={"type":"disabled"}')
    thinking, plain = (call.body for call in server.calls)
    assert thinking["output_config"] == plain["output_config"] | {"effort": "low"}
    assert "temperature" not in thinking and thinking["max_tokens"] == 1000 + 2000
    assert (plain["temperature"], plain["max_tokens"]) == (0, 1000)
