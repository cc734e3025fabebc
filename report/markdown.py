"""A scan result as Markdown."""

from typing import Any

MAX_FINDINGS = 30


def render(result: dict[str, Any]) -> str:
    findings = sorted(result["findings"], key=lambda finding: finding["severity"] == "warning")
    parts = [f"# Log guard: {result['status']}", *map(_literal, result["reasons"])]
    for finding in findings[:MAX_FINDINGS]:
        place = finding["path"] + (f":{finding['line']}" if "line" in finding else "")
        parts += [f"## {finding['severity']}: {finding['kind']}", _literal(f"{place}: {finding['excerpt']}")]
    if len(findings) > MAX_FINDINGS:
        parts.append(f"{len(findings) - MAX_FINDINGS} more findings are left out. `--json` lists all.")
    return "\n\n".join(parts)


def _literal(text: str) -> str:
    """One indented code line, so that log text is neither markup nor a terminal escape."""
    return "    " + "".join(character if character.isprintable() else " " for character in text)
