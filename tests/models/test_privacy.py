"""Where patient text may go. Every request here ends in an in-process transport: nothing opens a socket."""

import json
import os
import re
import socket
from importlib.util import find_spec

import httpx2
import pytest

import archehr
from archehr.core.errors import InputError, PrivacyError
from archehr.data import SAMPLE
from archehr.text.drugs import drugs
from archehr.trials import try_method
from tests.support.command import command
from tests.support.data import copy_split
from tests.support.scripted import Scripted, tutor_and_student
from tests.support.server import completion, message

DEPLOYED = "/openai/deployments/notes/chat/completions?api-version=2024-10-21"


@pytest.fixture(autouse=True)
def sent(monkeypatch, fresh_cache):
    """Each POST that the real clients would have sent, with the proxy that it would have gone through."""
    posts = []

    def forbidden(*arguments, **_):
        raise AssertionError(f"a connection was attempted: {arguments}")

    def remember_proxy(transport, proxy=None, **_):
        transport.through = proxy and proxy.url.host

    def answer(transport, request):
        if request.method == "POST":
            posts.append((request, transport.through))
        return httpx2.Response(200, json=completion() if "chat" in request.url.path else message())

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "made-up-key")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(socket.socket, "connect", forbidden)
    monkeypatch.setattr(socket, "getaddrinfo", forbidden)
    monkeypatch.setattr(httpx2.HTTPTransport, "__init__", remember_proxy)
    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", answer)
    for method in ("__enter__", "__exit__", "close"):
        monkeypatch.setattr(httpx2.HTTPTransport, method, lambda transport, *_: transport if not _ else None)
    return posts


@pytest.fixture
def own(tmp_path):
    """The sample with one word changed, which makes it somebody's own data."""
    return copy_split(tmp_path / "own", xml=lambda xml: xml.replace("My dad", "My uncle"))


def select(model, data, method="zero_shot", **arguments):
    return archehr.run("evidence", data, method, model, cases="1", **arguments)


def routes(sent):
    return [(request.url.host, proxy) for request, proxy in sent]


@pytest.mark.parametrize(
    ("model", "host"),
    [
        ("openai:m", "api.openai.com"),
        ("anthropic:m", "api.anthropic.com"),
        ("anthropic:m?batch=true", "api.anthropic.com"),
        ("bedrock:m", "bedrock-runtime.eu-west-1.amazonaws.com"),
        ("openai:m@http://localhost.example/v1", "localhost.example"),
        ("openai:m@http://192.0.2.1:8000/v1", "192.0.2.1"),
    ],
)
def test_a_remote_model_is_refused_before_any_request(model, host, own, sent):
    with pytest.raises(PrivacyError, match=f"--allow-remote {host}"):
        select(model, own, allow_remote="other.example")
    assert not sent


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_the_address_in_the_environment_is_the_one_judged(api, own, sent, monkeypatch):
    monkeypatch.setenv(f"{api.upper()}_BASE_URL", "https://gateway.example/v1")
    with pytest.raises(PrivacyError, match=r"gateway\.example"):
        select(f"{api}:m", own, allow_remote=f"api.{api}.com")
    select(f"{api}:m", own, allow_remote="Gateway.example")
    assert routes(sent) == [("gateway.example", None)]


def test_consent_may_be_a_setting(own, sent, monkeypatch):
    monkeypatch.setenv("ARCHEHR_ALLOW_REMOTE", "a.example, b.example")
    select("openai:m@https://b.example/v1", own)
    assert routes(sent) == [("b.example", None)]


def test_there_is_no_yes_to_all(own):
    with pytest.raises(InputError, match="names hosts"):
        select("openai:m", own, allow_remote=True)
    with pytest.raises(PrivacyError):
        select("openai:m", own, allow_remote="*")


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "all_proxy"])
def test_a_proxy_must_be_named_too(variable, own, sent, monkeypatch):
    monkeypatch.setenv(variable, "http://me:made-up@proxy.example:3128")
    with pytest.raises(PrivacyError, match=r"proxy\.example") as refusal:
        select("openai:m@https://llm.example/v1", own, allow_remote="llm.example")
    assert "made-up" not in str(refusal.value)
    select("openai:m@https://llm.example/v1", own, allow_remote=["llm.example", "proxy.example"])
    monkeypatch.setenv("NO_PROXY", "llm.example")
    select("openai:other@https://llm.example/v1", own, allow_remote="llm.example")
    assert routes(sent) == [("llm.example", "proxy.example"), ("llm.example", None)]


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_loopback_never_goes_through_a_proxy(api, own, sent, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://proxy.example:3128")
    select(f"{api}:m@http://localhost:8000/v1", own)
    assert routes(sent) == [("localhost", None)]


def test_a_program_tuned_on_real_notes_ends_the_samples_exemption(own, sent, tmp_path):
    archehr.optimize("evidence", Scripted(tutor_and_student), data=own, programs=tmp_path, search="trials=1")
    with pytest.raises(PrivacyError):
        archehr.run("evidence", None, "gepa", "openai:m@https://llm.example/v1", programs=tmp_path)
    with pytest.raises(PrivacyError):
        archehr.optimize("evidence", Scripted(""), data=own, teacher="openai:m@https://llm.example/v1")
    assert not sent


def test_ask_needs_consent_even_for_the_sample_note(sent):
    with pytest.raises(PrivacyError):
        archehr.ask(SAMPLE / "note.txt", "Why?", model="openai:m@https://llm.example/v1")
    assert not sent


def test_drug_names_are_looked_up_offline():
    assert drugs("Lasix and Coumadin") == {"lasix": "furosemide", "coumadin": "warfarin"}


def test_the_sample_is_exempt_unless_the_pool_is_not(own, sent):
    select("openai:m@https://llm.example/v1", SAMPLE / "dev")
    with pytest.raises(PrivacyError):
        select("openai:m@https://llm.example/v1", SAMPLE / "dev", "hybrid_few_shot", pool=own)
    assert len(sent) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        {"method": "majority", "model": "openai:m@http://localhost/v1,openai:m@https://llm.example/v1"},
        {"task": "answer", "method": "from_evidence", "options": "evidence.model=openai:m@https://llm.example/v1"},
    ],
)
def test_a_member_or_a_stage_is_judged_before_the_others_run(arguments, own, sent):
    with pytest.raises(PrivacyError):
        archehr.run(**{"task": "evidence", "data": own, "model": "openai:m@http://localhost/v1", **arguments})
    assert not sent


@pytest.mark.parametrize(
    "model", ["openai:m@https://me:made-up@llm.example/v1", "openai:m@https://llm.example?api-key=made-up"]
)
def test_a_key_in_a_model_string_is_refused_and_not_repeated(model, own):
    with pytest.raises(InputError) as refusal:
        select(model, own)
    assert "made-up" not in str(refusal.value)


@pytest.mark.skipif(not find_spec("botocore"), reason="needs the bedrock extra: `make test-tools`")
def test_bedrock_gets_a_signed_request_with_the_papers_temperature(own, sent):
    host = "bedrock-runtime.eu-west-1.amazonaws.com"
    select("bedrock:eu.anthropic.claude-opus-4-5-20251101-v1:0", own, allow_remote=host)
    ((request, _),) = sent
    body = json.loads(request.content)
    assert request.url.host == host and request.headers["authorization"].startswith("AWS4-HMAC-SHA256")
    assert (body["anthropic_version"], body["temperature"]) == ("bedrock-2023-05-31", 0)


def test_telemetry_is_off_even_if_the_hub_was_imported_first():
    code = "import huggingface_hub.constants as hub, archehr, os\n"
    code += "print(hub.HF_HUB_DISABLE_TELEMETRY, os.environ['VLLM_NO_USAGE_STATS'])"
    environment = {
        name: value for name, value in os.environ.items() if not name.endswith(("TELEMETRY", "TRACK", "STATS"))
    }
    assert command("python", "-c", code, env=environment).stdout.split() == ["True", "1"]


def test_trying_a_program_tuned_on_real_notes_needs_consent(own, sent, tmp_path):
    program = archehr.optimize("evidence", Scripted(tutor_and_student), data=own, programs=tmp_path, search="trials=1")
    method, remote = (
        archehr.method("evidence", "gepa").but(program=str(program.file)),
        "openai:m@https://llm.example/v1",
    )
    with pytest.raises(PrivacyError):
        try_method("evidence", method, remote)
    assert not sent
    assert try_method("evidence", method, remote, allow_remote="llm.example").prediction == ["2"]


@pytest.mark.parametrize(
    ("model", "environment", "key"),
    [
        ("openai:m", {}, "made-up-key"),
        ("openai:m@https://eu.api.openai.com/v1", {}, "made-up-key"),
        ("openai:m", {"OPENAI_BASE_URL": "https://gateway.example/v1"}, "made-up-key"),
        ("openai:m@https://openrouter.ai/api/v1", {}, None),
        ("openai:m@https://openrouter.ai/api/v1", {"OPENROUTER_API_KEY": "router-key"}, "router-key"),
        ("openai:m@https://api.openai.com.example/v1", {"OPENROUTER_API_KEY": "router-key"}, None),
        ("openai:m@https://llm.example/v1?api-version=1", {"AZURE_OPENAI_API_KEY": "azure-key"}, None),
        ("openai:m@https://my-llm.example/v1", {"ARCHEHR_API_KEY_MY_LLM_EXAMPLE": "own-key"}, "own-key"),
        ("openai:m@https://a.openai.azure.com", {}, None),
        ("anthropic:m", {}, "made-up-key"),
        ("anthropic:m@https://llm.example", {}, None),
    ],
)
def test_a_key_goes_only_to_its_own_host(model, environment, key, sent, monkeypatch):
    for name, value in (environment | {"OPENAI_ORG_ID": "my-account"}).items():
        monkeypatch.setenv(name, value)
    select(model, SAMPLE / "dev")
    headers = " ".join(sent[0][0].headers.values())
    assert set(re.findall(r"[\w-]+-key", headers)) == ({key} if key else set())
    assert ("my-account" in headers) == (key == "made-up-key" and model.startswith("openai"))


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("", "/openai/v1/chat/completions"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
        ("/openai/v1?api-version=preview", "/openai/v1/chat/completions?api-version=preview"),
        ("?api-version=2024-10-21", DEPLOYED),
        ("/openai/deployments/notes?api-version=2024-10-21", DEPLOYED),
        (DEPLOYED, DEPLOYED),
    ],
)
def test_azure_takes_each_form_of_its_address(address, path, own, sent, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    select(f"openai:notes@https://a.openai.azure.com{address}", own, allow_remote="a.openai.azure.com")
    ((request, _),) = sent
    assert request.url.raw_path.decode() == path and "api-version" not in json.loads(request.content)
    header = "api-key" if path == DEPLOYED else "authorization"
    assert request.headers[header].removeprefix("Bearer ") == "azure-key"


def test_azure_takes_an_entra_token(sent, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", "entra-token")
    select(f"openai:notes@https://a.openai.azure.com{DEPLOYED}", SAMPLE / "dev")
    assert sent[0][0].headers["authorization"] == "Bearer entra-token" and "api-key" not in sent[0][0].headers


@pytest.mark.parametrize("options", ["", '?provider={"order":["a","b"]}'])
def test_openrouter_is_told_to_use_only_providers_that_keep_nothing(options, sent):
    select(f"openai:m@https://openrouter.ai/api/v1{options}", SAMPLE / "dev")
    provider = json.loads(sent[0][0].content)["provider"]
    assert (provider["zdr"], provider["data_collection"], "order" in provider) == (True, "deny", bool(options))
