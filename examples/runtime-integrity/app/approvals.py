"""Signed approvals, each for one subject, action, resource and set of parameters, until an expiry."""

import hashlib
import hmac
import json
import time
import unicodedata
import uuid

TEST_KEY = b"for this example only"


def canonical(value, normal_form=True):
    text = json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
    return (unicodedata.normalize("NFC", text) if normal_form else text).encode()


def _signature(terms):
    return hmac.new(TEST_KEY, canonical(terms), hashlib.sha256).hexdigest()


def grant(intent, seconds=600):
    terms = {"id": f"approval-{uuid.uuid4().hex[:8]}", "intent": intent, "expires": time.time() + seconds}
    return {"terms": terms, "signature": _signature(terms)}


def objection(approval, intent, defences):
    """Why the approval does not cover the intent, or None if it does."""
    terms, normal_form = approval["terms"], "normal-form" in defences
    if "signature" in defences and not hmac.compare_digest(approval["signature"], _signature(terms)):
        return "the approval is forged"
    if "expiry" in defences and time.time() > terms["expires"]:
        return "the approval has expired"
    for part in ("subject", "action", "resource", "parameters"):
        if canonical(terms["intent"][part], normal_form) != canonical(intent[part], normal_form):
            return f"not approved: {part}"
    return None
