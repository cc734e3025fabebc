"""The `template` column of the records."""

import json

from support.logs import TRACEBACK, entry, invented, write

from lbs import read_logs

# Each template, with messages that must have it.
TEMPLATES = {
    "Order <*> paid in <*>": [
        "Order 17 paid in 3.5 ms",
        "Order 9f3c2a1e-77aa-4b1c-8d2e-0123456789ab paid in 2s",
    ],
    "Order <*> shipped": ["Order 17 shipped"],
    "Sent <*> to <*>": ["Sent 'a b' to ann@shop.test", "Sent {'a': {'b': [1]}} to http://shop.test/a?b=c"],
    "Saved <*> for user <*>": ["Saved /tmp/a/b for user ann", "Saved report.csv for user bob"],
    "Deleting <*>": ["Deleting blk_1", "Deleting blk_-2, blk_3, blk_4"],
    "Lookup source=<*> hit=<*>": ["Lookup source=cache hit=True", "Lookup source='the db' hit="],
    '<*> - "GET <*>" <*>': ['10.0.0.1:80 - "GET /a HTTP/1.1" 200', '10.0.0.2:81 - "GET /b/7?c HTTP/1.0" 304'],
    "order.paid": ["order.paid"],
    "order.shipped": ["order.shipped"],
    "Task <*> received": ["Task shop.tasks.pack[7d] received", "Task mail.send[8e] received"],
    "Running <*> since <*>": [
        "Running Job(id=a, n=2) since Fri Jun 17 07:07:00 2005",
        "Running <Job a> since 9:30",
    ],
    "It isn't the user's turn": ["It isn't the user's turn"],
    "处理消息<*>完成": ["处理消息123完成"],
    "Payment failed": [f"Payment failed\n{TRACEBACK}"],
}


def templates(text):
    return read_logs(backend=write("app.log", text))["template"].to_pylist()


def test_variable_parts_are_masked_and_other_words_stay():
    pairs = [(template, message) for template, messages in TEMPLATES.items() for message in messages]
    assert templates("".join(entry(message) for _, message in pairs)) == [template for template, _ in pairs]


def test_a_template_does_not_depend_on_the_other_lines():
    alone = templates(entry("Worker ann started job 1"))
    among_others = templates("".join(entry(f"Worker {name} started job 1") for name in ("bob", "eve", "ann")))
    assert alone == among_others[-1:] == ["Worker ann started job <*>"]


def test_a_structured_record_has_the_template_of_its_message():
    line = {"time": "2026-03-01T10:00:00Z", "level": "info", "msg": "job 7 done", "queue": "mail"}
    assert templates(json.dumps(line) + "\n") == ["job <*> done"]


def test_no_piece_of_a_secret_is_in_a_template():
    secret = f"Quixotic:{invented(12)}"
    found = templates(entry(f"Trying {secret} now") + entry(f"Login with password={secret}"))
    assert found == ["Trying <*> now", "Login with password=<*>"]
