"""Precision and kernels: what is chosen, what it gives, and what is cached under it."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from threading import Event

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModel

import archehr
from archehr.core.cache import open_store
from archehr.core.errors import InputError
from archehr.local import activations
from archehr.models import encoders, hardware, hf
from archehr.models.calls import Request
from archehr.models.hardware import causal_attention, for_inference, precision
from archehr.models.lm import Models, _key_prefix
from archehr.models.weights import Weights
from tests.models.test_hf import in_one_batch
from tests.support.command import command, wait_until
from tests.support.engines import ORGAN
from tests.support.tiny import QUESTION, SMOL

NOTE = ["Furosemide was stopped because sodium was low.", "She walked with help.", "Sodium rose to 134 by discharge."]


def test_a_wrong_precision_is_refused_with_the_right_ones(monkeypatch):
    monkeypatch.setenv("ARCHEHR_DTYPE", "bfloat")
    with pytest.raises(InputError, match="bfloat16"):
        precision()


def test_a_processor_limited_to_avx2_runs_in_float32(monkeypatch, tmp_path):
    monkeypatch.setenv("ARCHEHR_DTYPE", "auto")
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    flags = ["--method", "zero_shot", "--model", f"hf:{SMOL}", "--cases", "21", "--out", tmp_path / "run"]
    assert command("archehr", "run", "evidence", *flags).returncode == 0
    assert archehr.open_run(tmp_path / "run").record["hardware"] == {"device": "cpu", "dtype": "float32"}


@pytest.mark.parametrize("family", sorted(hardware._PACKED_FAMILIES))
def test_the_fast_kernels_give_what_the_plain_ones_give(family, monkeypatch):
    monkeypatch.setattr(hardware, "has_avx512", lambda: True)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4, "num_key_value_heads": 4}
    model = AutoModel.from_config(AutoConfig.for_model(family, num_hidden_layers=1, vocab_size=50, **sizes)).eval()
    tokens = torch.tensor([[5, 6, 7, 8]])
    inputs = {"input_ids": tokens} | ({"decoder_input_ids": tokens} if family == "t5" else {})
    with torch.inference_mode():
        expected = model(**inputs).last_hidden_state
        assert torch.allclose(for_inference(model)(**inputs).last_hidden_state, expected, atol=1e-4)


@settings(max_examples=20, deadline=None)
@given(st.integers(1, 300), st.integers(0, 300))
def test_attention_by_blocks_is_attention(count, past):
    torch.manual_seed(0)
    query, (keys, values) = torch.randn(1, 4, count, 8), torch.randn(2, 1, 2, past + count, 8)
    by_blocks = hardware._attention_by_blocks(query[0] * 0.3, keys[0], values[0])
    assert torch.allclose(by_blocks, causal_attention(query, keys, values, 0.3)[0], atol=1e-5)


def test_guessing_tokens_saves_steps_and_changes_no_reply(monkeypatch):
    repeat = [{"role": "user", "content": f"Repeat this exactly: {' '.join(NOTE)}"}]
    requests = [Request(repeat, max_tokens=40), Request(repeat, 0.8, max_tokens=40), Request(QUESTION, schema=ORGAN)]
    steps, guesses = [], hf._guesses
    monkeypatch.setattr(hf, "STEP_TOKENS", {"cpu": 32, "cuda": 32})
    monkeypatch.setattr(hf, "_guesses", lambda *arguments: steps.append(1) or guesses(*arguments))
    guessed, fewer = in_one_batch(SMOL, requests[::2]), len(steps)
    sampled = in_one_batch(SMOL, requests)
    steps.clear()
    monkeypatch.setattr(hf, "STEP_TOKENS", {"cpu": 0, "cuda": 0})
    assert in_one_batch(SMOL, requests[::2]) == guessed and fewer < len(steps)
    assert in_one_batch(SMOL, requests) == sampled


def test_bfloat16_gives_nearly_float32s_signals_from_its_own_cache(monkeypatch):
    def signals():
        states, shares = activations.sentence_states("Why?", NOTE), activations.attention_shares("Why?", NOTE, NOTE[:1])
        return encoders.embed(NOTE), states, shares

    exact = signals()
    monkeypatch.setenv("ARCHEHR_DTYPE", "bfloat16")
    for fast, wanted in zip(signals(), exact, strict=True):
        assert 0 < np.abs(fast - wanted).mean() < 0.01


@pytest.mark.parametrize("named", [{}, {"dtype": "float32"}])
def test_replies_that_were_cached_before_precision_was_chosen_are_found_for_float32_alone(named):
    request = Request([{"role": "user", "content": f"Hello {named}"}], max_tokens=2)
    identity = {"engine": "hf", **asdict(Weights.find(SMOL)), "thinking": False, **named}
    open_store().put({_key_prefix(identity) + request.key: json.dumps({"text": "Stored"}).encode()})
    exact, fast = Models().open([f"hf:{SMOL}?device=cpu", f"hf:{SMOL}?dtype=bfloat16"])
    assert exact(request)[0].text == "Stored" != fast(request)[0].text


def test_on_a_gpu_the_cases_that_wait_are_computed_together(monkeypatch):
    monkeypatch.setattr(encoders, "best_device", lambda: "cuda")
    batches, release = [], Event()
    encoders._thread.submit(release.wait, 60)

    def vector(number):
        compute = lambda items: batches.append(items) or [[item] for item in items]  # noqa: E731
        return encoders.cached_vectors("together", [number], compute).item()

    with ThreadPoolExecutor(5) as threads:
        results = threads.map(vector, range(5))
        wait_until(lambda: sum(map(len, encoders._waiting.values())) == 5)
        release.set()
        assert list(results) == list(range(5)) and len(batches) == 1


def test_notes_that_are_read_in_one_padded_batch_get_their_own_signals():
    notes = [("Why?", NOTE, NOTE[:1]), ("Can she walk again?", NOTE[1:], NOTE)]
    readers = {
        activations._states: (activations.FLAN_T5, [[question, *texts] for question, texts, _ in notes]),
        activations._attention: (activations.SMOLLM, notes),
    }
    for read, (name, items) in readers.items():
        together = read(Weights.find(name), "float32", items)
        for item, got in zip(items, together, strict=True):
            assert np.allclose(got, read(Weights.find(name), "float32", [item])[0], atol=1e-4)
