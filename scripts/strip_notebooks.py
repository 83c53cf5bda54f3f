"""Remove what running a notebook leaves in it, since that can be patient text.

With files, it strips them in place. With none, it is git's filter: one process for all of a command's notebooks,
which speaks the long-running protocol in gitattributes(5). It needs only the standard library.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

LENGTH_DIGITS, LONGEST_PAYLOAD, FLUSH = 4, 65516, b"0000"


def stripped(content: bytes) -> bytes:
    """The notebook without outputs, widgets' state, or the parameters that papermill was given."""
    notebook, original = json.loads(content), json.loads(content)
    notebook["metadata"] = {name: value for name, value in notebook["metadata"].items() if name == "kernelspec"}
    notebook["cells"] = [c for c in notebook["cells"] if "injected-parameters" not in c["metadata"].get("tags", ())]
    for cell in notebook["cells"]:
        cell["metadata"] = {name: value for name, value in cell["metadata"].items() if name == "tags" and value}
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    if notebook == original:
        return content
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False).encode() + b"\n"


def receive() -> Iterator[bytes]:
    """The packets up to the next flush."""
    while length := int(sys.stdin.buffer.read(LENGTH_DIGITS) or FLUSH, 16):
        yield sys.stdin.buffer.read(length - LENGTH_DIGITS)


def send(*packets: bytes) -> None:
    for packet in packets:
        sys.stdout.buffer.write(b"%04x%b" % (len(packet) + LENGTH_DIGITS, packet))
    sys.stdout.buffer.write(FLUSH)
    sys.stdout.buffer.flush()


def filter_for_git() -> None:
    list(receive())
    send(b"git-filter-server\n", b"version=2\n")
    list(receive())
    send(b"capability=clean\n")
    while list(receive()):
        content = b"".join(receive())
        try:
            content = stripped(content)
        except ValueError, KeyError, TypeError:  # as in a merge conflict; git then reports the failure
            send(b"status=error\n")
            continue
        send(b"status=success\n")
        send(*(content[start : start + LONGEST_PAYLOAD] for start in range(0, len(content), LONGEST_PAYLOAD)))
        send()


if __name__ == "__main__":
    for file in map(Path, sys.argv[1:]):
        if (content := stripped(file.read_bytes())) != file.read_bytes():
            file.write_bytes(content)
    if not sys.argv[1:]:
        filter_for_git()
