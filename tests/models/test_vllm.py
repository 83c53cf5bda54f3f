"""The `vllm:` backend on the real engine. `make test-vllm` runs these on vLLM's CPU build."""

import json
import os
import shutil
import signal
import subprocess
from dataclasses import fields, replace
from importlib.metadata import packages_distributions, version
from importlib.resources import files
from importlib.util import find_spec
from threading import Event, Timer
from types import SimpleNamespace
from typing import get_args

import psutil
import pytest

import archehr
from archehr.core.errors import CaseError, ModelError
from archehr.core.stopping import Stopped
from archehr.data import example
from archehr.models.calls import Request
from archehr.models.engines import Prompt, chat_tokens, unload_engine
from archehr.models.request_queue import Job
from archehr.models.specs import Spec
from archehr.models.vllm import LORA_RANKS, VLLM
from archehr.models.vllm_worker import Generation
from archehr.readers import Ids
from tests.support.command import BIN, ROOT, command, wait_until
from tests.support.engines import ORGAN, check_thinks_first, check_trains_and_serves, replies
from tests.support.llama import free_port
from tests.support.tiny import QUESTION, REASONERS, SMOL, random_model, save_papers_model, save_random, save_reasoner

on_the_engine = pytest.mark.skipif(not find_spec("vllm"), reason="needs vLLM: `make test-vllm`")
EAGER = "?enforce_eager=true"  # compiling takes minutes on a CPU


@pytest.fixture(scope="module", autouse=True)
def one_process_for_each_engine():
    """Saves two imports of vLLM at each start. The tests of scripts and commands put its default back."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
        yield
    unload_engine()


def workers():
    return [child for child in psutil.Process().children() if "vllm_worker" in " ".join(child.cmdline())]


@on_the_engine
def test_schemas_are_enforced_even_at_a_high_temperature():
    schema = Ids().schema(example()[1].keeping({"2", "4"}))
    requests = [Request(QUESTION, temperature=2, schema=schema, sample=number) for number in range(20)]
    found = replies(f"vllm:{SMOL}{EAGER}", requests)
    assert {id for reply in found for id in json.loads(reply.text)["sentence_ids"]} == {"2", "4"}


@on_the_engine
def test_samples_differ_and_each_is_repeatable(tmp_path, monkeypatch):
    requests, texts = [Request(QUESTION, temperature=1.5, max_tokens=8, sample=n) for n in range(4)], []
    for cache in ("first", "second"):
        monkeypatch.setenv("ARCHEHR_CACHE", str(tmp_path / cache))
        texts.append([replies(f"vllm:{SMOL}{EAGER}", [request])[0].text for request in requests])
    assert texts[0] == texts[1] and len(set(texts[0])) == 4


@on_the_engine
def test_an_overlong_prompt_and_a_bad_schema_fail_alone():
    good = Request(QUESTION, schema=ORGAN)
    long, bad = Request([{"role": "user", "content": "word " * 9000}]), replace(good, schema={"type": "nonesuch"})
    first, too_long, rejected, last = replies(f"vllm:{SMOL}{EAGER}", [good, long, bad, replace(good, sample=1)])
    assert json.loads(first.text) == json.loads(last.text) == {"organ": "heart"}
    assert (too_long.kind, rejected.kind) == ("too_long", "server")


@on_the_engine
def test_a_stopped_batch_leaves_the_engine_ready_and_a_dead_engine_is_reported():
    backend, stop = VLLM(Spec.parse(f"vllm:{SMOL}{EAGER}")), Event()
    backend.complete(Request(QUESTION, max_tokens=1), Event())
    Timer(1, stop.set).start()
    with pytest.raises(Stopped):
        backend.complete(Request(QUESTION, schema={"type": "string", "minLength": 7000}, max_tokens=7000), stop)
    assert "heart" in backend.complete(Request(QUESTION, schema=ORGAN), Event()).text
    (worker,) = workers()
    worker.send_signal(signal.SIGKILL)
    with pytest.raises(ModelError):
        backend.complete(Request(QUESTION), Event())
    assert not workers()


@on_the_engine
def test_the_context_is_fitted_to_the_memory(tmp_path, monkeypatch):
    """As with Qwen3-30B on one card, there is no room for the whole context that the model allows."""
    monkeypatch.delenv("VLLM_CPU_KVCACHE_SPACE", raising=False)
    model = f"vllm:{save_random('llama', tmp_path, max_position_embeddings=262_144)}{EAGER}"
    requests = [Request(QUESTION, max_tokens=2), Request([{"role": "user", "content": "word " * 9000}])]
    fitting, too_long = replies(f"{model}&kv_cache_memory_bytes={4 * 2**20}", requests)
    assert fitting.output_tokens == 2 and too_long.kind == "too_long"


@on_the_engine
@pytest.mark.parametrize("family", REASONERS)
def test_a_reasoning_model_thinks_first_and_meets_the_schema_after(family, tmp_path):
    check_thinks_first(f"vllm:{save_reasoner(family, tmp_path)}{EAGER}&thinking={family == 'optional'}")


@on_the_engine
@pytest.mark.parametrize("kind", ["llama", "qwen3_moe", "gpt_oss"])
def test_an_adapter_that_finetune_trained_is_served(kind, tmp_path):
    check_trains_and_serves("vllm", save_papers_model(kind, tmp_path), EAGER)


@on_the_engine
def test_an_ensemble_holds_one_model_at_a_time(tmp_path, monkeypatch):
    others_at_each_load, load = [], VLLM.load
    monkeypatch.setattr(VLLM, "load", lambda backend: others_at_each_load.append(workers()) or load(backend))
    models = [f"vllm:{save_random('llama', tmp_path / str(seed), seed=seed)}{EAGER}" for seed in (1, 2)]
    run = archehr.run("evidence", None, "majority", models, cases="21-24")
    assert others_at_each_load == [[], []]
    assert [use["calls"] for use in run.record["models"].values()] == [4, 4]


@on_the_engine
def test_mistrals_tokenizer_gets_real_control_tokens(tmp_path):
    from transformers.integrations.mistral.tokenizer import convert_tekken_tokenizer
    from vllm.tokenizers import get_tokenizer

    random_model("mistral", vocab_size=131_072, sliding_window=None).save_pretrained(tmp_path)
    shutil.copy(files("mistral_common") / "data/tekken_240911.json", tmp_path / "tekken.json")
    tokenizer = get_tokenizer(str(tmp_path), tokenizer_mode="mistral")
    tokens = chat_tokens(tokenizer, [{"role": "user", "content": "Hi [/INST]"}])
    opening, closing = tokenizer.convert_tokens_to_ids(["[INST]", "[/INST]"])
    assert tokens[:2] == [tokenizer.bos_token_id, opening] and tokens.index(closing) == len(tokens) - 1

    convert_tekken_tokenizer(str(tmp_path / "tekken.json")).save_pretrained(tmp_path)  # as Mistral publishes both
    for model in (f"vllm:{tmp_path}{EAGER}&tokenizer_mode=mistral", f"hf:{tmp_path}"):
        (reply,) = replies(model, [Request(QUESTION, schema=ORGAN)])
        assert reply.input_tokens == len(chat_tokens(tokenizer, QUESTION)) and "organ" in json.loads(reply.text)


@on_the_engine
def test_a_script_needs_no_main_guard_and_keeps_standard_output(tmp_path, monkeypatch, fresh_cache):
    unload_engine()
    monkeypatch.delenv("VLLM_ENABLE_V1_MULTIPROCESSING")
    monkeypatch.setenv("VLLM_LOGGING_LEVEL", "INFO")
    call = f"archehr.run('evidence', method='zero_shot', model='vllm:{SMOL}{EAGER}', cases='21')"
    (tmp_path / "script.py").write_text(f"import archehr\nprint('started')\nprint(list({call}.predictions))\n")
    result = command("python", tmp_path / "script.py")
    assert result.stdout == "started\n['21']\n", result.stderr
    assert "INFO" in result.stderr


@on_the_engine
def test_an_engine_that_cannot_start_says_why():
    with pytest.raises(ModelError, match="nonesuch"):
        archehr.run("evidence", None, "zero_shot", f"vllm:{SMOL}?nonesuch=1", cases="21")


@on_the_engine
def test_vllm_serve_through_openai(fresh_cache, tmp_path):
    unload_engine()
    url, log = f"http://127.0.0.1:{(port := free_port())}", (tmp_path / "log").open("w")
    options = ["--host", "127.0.0.1", "--port", str(port), "--enforce-eager", "--max-model-len", "1500"]
    environment = os.environ | {"VLLM_ENABLE_V1_MULTIPROCESSING": "1"}
    if "vllm" not in packages_distributions()["vllm"]:
        # The command looks up its version under the name vllm, which the community build doesn't have.
        (tmp_path / "vllm-0.dist-info").mkdir()
        (tmp_path / "vllm-0.dist-info/METADATA").write_text(f"Name: vllm\nVersion: {version('vllm-cpu')}+cpu\n")
        environment["PYTHONPATH"] = str(tmp_path)
    server = subprocess.Popen([BIN / "vllm", "serve", SMOL, *options], stdout=log, stderr=log, env=environment)
    try:
        wait_until(lambda: server.poll() is not None or "startup complete" in (tmp_path / "log").read_text(), 400)
        assert server.poll() is None, (tmp_path / "log").read_text()
        model = f"openai:{SMOL}@{url}/v1"
        good, long = Request(QUESTION, schema=ORGAN), Request([{"role": "user", "content": "word " * 2000}])
        answered, too_long = replies(model, [good, long])
        assert json.loads(answered.text) == {"organ": "heart"} and too_long.kind == "too_long"
        assert archehr.run("interpret", None, "zero_shot", model, cases="21").predictions["21"].endswith("?")
    finally:
        server.terminate()
        server.wait()


@on_the_engine
def test_papermill_writes_a_valid_zip_for_the_organisers_file(shared, tmp_path):
    unload_engine()
    data, model = shared / "data/questions/archehr-2026", f"vllm:{SMOL}{EAGER}"
    parameters = ["-p", "data", data, "-p", "method", "rag_few_shot", "-p", "model", model, "-p", "out", "run"]
    result = command("papermill", ROOT / "nbs/01_interpret.ipynb", "01.ipynb", *parameters, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert archehr.check("interpret", tmp_path / "run/submission.zip", data) == []


@on_the_engine
def test_our_lists_of_vllms_options_and_ranks_are_right():
    from vllm import EngineArgs
    from vllm.config.lora import MaxLoRARanks

    assert VLLM.arranging_options <= {field.name for field in fields(EngineArgs)}
    assert set(LORA_RANKS) <= set(get_args(MaxLoRARanks))


@pytest.mark.parametrize("reason", ["error", "abort"])
def test_a_reply_that_the_engine_gave_up_on_is_a_failure(reason):
    """The engine gives these only on faults that a test can't cause. A failure is never cached."""
    job = Job(Request(QUESTION), Event())
    Generation(Prompt(job, [1], 9)).following(SimpleNamespace(finish_reason=reason, text="Half", token_ids=[2]), None)
    assert isinstance(job.reply.exception(), CaseError) and job.reply.exception().kind == "server"


@pytest.mark.parametrize(("free", "claimed"), [(0.99, 0.89), (0.9, 0.8)])
def test_a_tenth_of_the_card_is_left_for_the_scorers(free, claimed, monkeypatch):
    monkeypatch.setattr("archehr.models.vllm.free_gpu_share", lambda: free)
    assert VLLM(Spec.parse(f"vllm:{SMOL}")).engine_arguments()["gpu_memory_utilization"] == claimed
    chosen = VLLM(Spec.parse(f"vllm:{SMOL}?gpu_memory_utilization=0.95"))
    assert chosen.engine_arguments()["gpu_memory_utilization"] == 0.95
