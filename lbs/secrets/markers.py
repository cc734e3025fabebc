"""The texts that stand in for a secret."""

# A secret that is no fault of the application: a setting, or a browser's own credential.
HIDDEN = "[redacted]"
LEAK_PATTERN = r"\[lbs-redacted:([a-z0-9_-]+)\]"
# The shape of a value that is only known from a leak elsewhere in the run.
REPEATED = "repeated"


def leak_marker(shape: str) -> str:
    return f"[lbs-redacted:{shape}]"
