"""A scan result as Markdown."""

from typing import Any

MAX_INCIDENTS = 30


def render(result: dict[str, Any]) -> str:
    unread = [f"{f['path']}: {f['excerpt']}" for f in result["findings"] if f["severity"] == "missing_input"]
    parts = [f"# Log guard: {result['status']}", *map(_literal, unread + result["reasons"])]
    incidents = result["incidents"]
    for incident in incidents[:MAX_INCIDENTS]:
        sample = incident["samples"][0]
        facts = {
            "What": incident["title"],
            "Root cause": incident["root_cause"],
            "Raised in": incident["location"],
            "Log": f"{sample['path']}:{sample['line']}",
        }
        parts.append(f"## {incident['severity']}: {', '.join(incident['kinds'])} (count {incident['count']})")
        parts.append("\n".join(_literal(f"{name}: {value}") for name, value in facts.items() if value))
    if len(incidents) > MAX_INCIDENTS:
        parts.append(f"{len(incidents) - MAX_INCIDENTS} more incidents are left out. `--json` lists all.")
    return "\n\n".join(parts)


def _literal(text: str) -> str:
    """One indented code line, so that log text is neither markup nor a terminal escape."""
    return "    " + "".join(character if character.isprintable() else " " for character in text)
