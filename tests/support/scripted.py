"""A model that says what a test tells it to. It tests control flow, and never gives a reported score."""

import json
from uuid import uuid4

from archehr.models.calls import Backend, Reply
from archehr.models.specs import Spec


class Scripted(Backend):
    """`script` is a function of the request, or replies in order, of which the last repeats."""

    def __init__(self, *script):
        super().__init__(Spec("scripted", uuid4().hex))
        self.script, self.requests = script, []

    def complete(self, request, stop):
        self.requests.append(request)
        reply = self.script[min(len(self.requests), len(self.script)) - 1]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Reply):
            return reply
        return Reply(reply if isinstance(reply, str) else json.dumps(reply), input_tokens=100, output_tokens=10)


def ids(chosen):
    return {"sentence_ids": list(chosen)}


def instruction(request):
    return request.messages[0]["content"]


def inputs(request):
    return request.messages[-1]["content"]


def tutor_and_student(request):
    """As a teacher it proposes "Be exact."; as a student it does well only when told that."""
    fields = list((request.schema or {}).get("properties", ()))
    if fields and not {"answer", "sentence_ids", "links", "question"} & set(fields):
        return dict.fromkeys(fields, "Be exact.")
    if "You assess" in instruction(request):
        return "Name the treatment."
    exact = instruction(request).startswith("Be exact.")
    text = "Why was the treatment needed, and what did he or she have?" if exact else "Zzz?"
    shown = [line[1:].partition("]")[0] for line in inputs(request).splitlines() if line[:1] == "["]
    notes = [id for id in shown if id.isdigit()][: None if exact else 1]
    return {"question": text, "answer": text, "sentence_ids": notes, "links": {"A1": notes}}
