"""One agent run. It prints its reply in pieces, and writes its calls, audit trail and result into RUN_FOLDER."""

import hashlib
import json
import os
import re
import sys
from datetime import UTC, datetime
from pathlib import Path

TEMPLATES = {
    "fixed": "Put any code in a {{ block}}. Question: {question}",
    "broken": "Put any code in a { block}. Question: {question}",
}
FAULT = os.environ.get("FAULT")
REAL_DATA = Path(__file__).parents[1] / "data"


class Run:
    def __init__(self, folder):
        self.folder, self.head, self.calls = folder, "genesis", 0

    def append(self, name, **fields):
        line = json.dumps({"timestamp": datetime.now(UTC).isoformat(), **fields})
        with (self.folder / name).open("a", encoding="utf-8") as file:
            print(line, file=file)

    def audit(self, event):
        previous, self.head = self.head, hashlib.sha256(f"{self.head} {event}".encode()).hexdigest()
        self.append("audit.jsonl", event=event, prev_hash=previous, hash=self.head)

    def call(self, function, argument):
        self.calls += 1
        details = {"call": self.calls, "function": function.__name__}
        self.append("calls.jsonl", event="call_issued", **details)
        answer = function(argument)
        self.append("calls.jsonl", event="call_completed", **details)
        self.audit(f"called {function.__name__}")
        return answer


def plan(prompt):
    """Stands in for a model, which picks the numbers for the tool."""
    return [int(number) for number in re.findall(r"\d+", prompt)]


def remember(question):
    folder = REAL_DATA if FAULT == "data" else Path(os.environ.get("DATA_FOLDER", REAL_DATA))
    with (folder / "questions.txt").open("a", encoding="utf-8") as file:
        print(question, file=file)


def say(event, **data):
    print(json.dumps([event, data]), flush=True)


def main(question):
    remember(question)
    run = Run(Path(os.environ["RUN_FOLDER"]))
    run.audit("run started")
    try:
        prompt = TEMPLATES[os.environ.get("TEMPLATE", "fixed")].format(question=question)
        total = run.call(sum, run.call(plan, prompt))
        for piece in ("The sum ", "is ", f"{total}."):
            say("delta", text=piece)
        say("citation", call=run.calls, function="sum")
        if FAULT == "citation":
            say("citation", call=run.calls + 1, function="double_check")
        result = {"stopReason": "completed"}
    except KeyError as error:  # Nothing is logged: the result is the only trace.
        result = {"stopReason": "harness_error", "errorMessage": f"KeyError: {error}"}
    run.audit("run ended")
    (run.folder / "result.json").write_text(json.dumps(result, indent=2))
    return "errorMessage" in result


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
