"""A three-call method (`iterative`) against a loopback server that takes 200 ms a call, at 32 at once."""

import time
from pathlib import Path

import archehr
from benchmarks.common import report, scratch, timed
from tests.support.command import start
from tests.support.data import many_cases
from tests.support.server import FakeServer, completion

DELAY, AT_ONCE = 0.2, 32


def slow_reply(call):
    time.sleep(DELAY)
    return completion(f"Reply {call.body['seed']} " + "word " * 60)


def command(data, model, out):
    """The whole command's time and peak memory in MB."""
    flags = ["--data", data, "--method", "iterative", "--model", model, "--concurrency", AT_ONCE, "--out", out]
    # Not by wait4: a child's peak there counts this process's memory from before the exec.
    process, peak = start("run", "answer", *flags), 0

    def watch():
        nonlocal peak
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = next((int(line.split()[1]) / 1024 for line in status if line.startswith("VmHWM")), peak)
            time.sleep(0.02)

    seconds, _ = timed(watch)
    assert process.returncode == 0
    return seconds, peak


def main():
    with scratch() as folder, FakeServer() as server:
        server.answer, out = slow_reply, folder / "run"
        usual, tenfold = (many_cases(folder / str(count), count, with_key=False) for count in (167, 1670))
        ideal = 167 * 3 * DELAY / AT_ONCE
        report("the ideal for 167 cases", ideal)

        arguments = {"method": "iterative", "concurrency": AT_ONCE}
        warm_up = many_cases(folder / "one", 1, with_key=False)
        archehr.run("answer", warm_up, model=f"{server.openai}?user=warm-up", **arguments)
        seconds, _ = timed(lambda: archehr.run("answer", usual, model=f"{server.openai}?user=python", **arguments))
        report("167 cases: archehr.run, with the SDK imported", seconds, f"{seconds / ideal:.2f} times the ideal")

        first, memory = command(usual, server.openai, out)
        report("167 cases: the whole command", first, f"{first / ideal:.2f} times the ideal; {memory:.0f} MB")
        calls = len(server.calls)
        again, _ = command(usual, server.openai, out)
        report("167 cases: the whole command, all cached", again, f"{len(server.calls) - calls} calls")
        large, large_memory = command(tenfold, f"{server.openai}?user=tenfold", folder / "tenfold")
        report(
            "1,670 cases: the whole command",
            large,
            f"{large / first:.1f} times the time, {large_memory / memory:.2f} times the memory",
        )
