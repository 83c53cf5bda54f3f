"""A real llama.cpp server on loopback."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

TOOLS = Path(__file__).parents[2] / ".tools"
SERVER = TOOLS / "llama" / "bin" / "llama-server"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def llama_server(model, *flags):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [SERVER, "--model", TOOLS / f"{model}.gguf", "--alias", "smollm2", "--host", "127.0.0.1", "--port", port]
    with subprocess.Popen(map(str, [*command, *flags]), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, "llama-server exited"
                with suppress(httpx2.TransportError):
                    if httpx2.get(f"{url}/health", trust_env=False).is_success:
                        break
                time.sleep(0.1)
            yield url
        finally:
            server.kill()
