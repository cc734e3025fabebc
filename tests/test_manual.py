"""The manual's links lead somewhere, and its first pages show what lbs really prints."""

import os
import pty
import re
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from support.paths import ROOT

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = sorted(
    page for pattern in ("*.md", "docs/*.md", "examples/*/README.md") for page in ROOT.glob(pattern)
)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(ROOT)}: {link}"
        for page in PAGES
        for link in links(page)
        if not resolves(page, link)
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= set(links(ROOT / "README.md"))


def test_the_pages_that_the_source_names_exist():
    folders = ("lbs", "ingest", "normalize", "classify", "report", "rules")
    files = [file for name in folders for end in ("py", "yaml") for file in (ROOT / name).rglob(f"*.{end}")]
    named = {page for file in files for page in re.findall(r"\bdocs/[\w-]+\.md", file.read_text("utf-8"))}
    assert [page for page in named if not (ROOT / page).exists()] == []


def on_a_terminal(script):
    """Returns the exit code and what a user would see, with this venv first on PATH."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "NO_COLOR": "1", "COLUMNS": "120", "PYTEST_ADDOPTS": ""}
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        ["sh", "-ec", script], stdin=subprocess.DEVNULL, stdout=terminal, env=env
    ) as process:
        os.close(terminal)
        seen = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while piece := os.read(screen, 65536):
                seen += piece
    os.close(screen)
    return process.returncode, seen.decode().replace("\r\n", "\n")


def assert_shows(seen, shown):
    assert re.search(".*?".join(map(re.escape, shown.strip().split("…"))), seen, re.DOTALL), seen


def test_the_readme_shows_the_report_that_its_first_command_prints():
    (_, shown), (_, commands), *_ = BLOCK.findall((ROOT / "README.md").read_text("utf-8"))
    local = shutil.ignore_patterns(".venv", "reports", ".env.local")
    shutil.copytree(ROOT / "examples/langbot", "examples/langbot", ignore=local)
    code, seen = on_a_terminal(commands.splitlines()[0].removeprefix("bin/"))
    assert code == 0
    assert_shows(seen, shown)


def side_of(diff, signs):
    return "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in signs)


@pytest.mark.slow
def test_the_tutorial_works_as_written():
    with socket.create_server(("127.0.0.1", 0)) as free:
        page = (ROOT / "docs/tutorial.md").read_text("utf-8").replace("8765", str(free.getsockname()[1]))
    # Installing needs the network, so this venv stands in for step 1.
    *pieces, _ = BLOCK.split(page[page.index("## 2.") :])
    commands, codes, seen = [], [], ""
    for before, language, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if language == "sh":
            code, seen = on_a_terminal(text)
            commands.append(text.strip())
            codes.append(code)
        elif language == "text":
            assert_shows(seen, text)
        else:
            file = Path(re.search(r"`([^`]+)`:\s*$", before)[1])
            file.parent.mkdir(parents=True, exist_ok=True)
            old = file.read_text() if file.exists() else ""
            if language == "diff":
                file.write_text(old.replace(side_of(text, " -"), side_of(text, " +")))
            else:
                file.write_text(f"{old}\n\n{text}" if old else text)
    assert codes == [1, 0, 0]
    report = Path("reports/report.html").read_text("utf-8")
    assert "nobody" in report and "EXPECTED" in report
    steps = yaml.safe_load(Path(".github/workflows/tests.yml").read_text())["jobs"]["tests"]["steps"]
    install, check = (step["run"] for step in steps if "run" in step)
    assert f"\n{install}\n" in page and check == commands[-1]
