"""`lbs env doctor`: whether this machine is set up for a run."""

import http.client
import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from lbs.qa.http_check import NO_ANSWER, http_status, is_http
from lbs.workspace import langbot
from lbs.workspace.project import Workspace

# OK, WARN or FAIL, and what was found.
Check = tuple[str, str]

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
_ANSWER_SECONDS = 2.5


def examine(workspace: Workspace) -> Iterator[Check]:
    env = workspace.env
    for key in langbot.required_variables(workspace.root):
        if not env.get(key):
            yield "FAIL", f"{key} is blank. Set it in {workspace.base / '.env.local'}."
    for key, severity in langbot.PATH_VARIABLES.items():
        if value := env.get(key):
            found = os.path.exists(workspace.root / os.path.expanduser(value))
            yield ("OK", f"{key} exists.") if found else (severity, f"{key} is {value}, which is absent.")
    yield from _check_proxies(env, workspace.root)
    urls = {key: env.get(key) for key in langbot.URL_VARIABLES} | {
        "backend_url": workspace.config.backend_url
    }
    yield from (_check_url(workspace, key, url) for key, url in urls.items() if url)


def _check_proxies(env: Mapping[str, str], root: Path) -> Iterator[Check]:
    names = (*_PROXIES, "NO_PROXY")
    differing = [
        name for name in names if env.get(name) and env.get(name.lower()) not in (None, "", env[name])
    ]
    for name in differing:
        yield "FAIL", f"{name} and {name.lower()} differ. Give both one value (proxy-env-mismatch)."
    if not differing:
        yield "OK", "The proxy variables agree."
    socks = any(
        env.get(key, "").lower().startswith("socks") for name in _PROXIES for key in (name, name.lower())
    )
    if socks and (repo := env.get(langbot.REPO)):
        python = root / os.path.expanduser(repo) / langbot.PYTHON
        try:
            subprocess.run([python, "-c", "import socksio"], capture_output=True, timeout=20, check=True)
            yield "OK", f"{langbot.NAME} can use the SOCKS proxy."
        except (OSError, subprocess.SubprocessError):
            yield "FAIL", f"A SOCKS proxy is set, and {python} cannot import socksio. Install it there."


def _check_url(workspace: Workspace, key: str, url: str) -> Check:
    try:
        parts = urlsplit(url)
        if not is_http(parts):
            return "FAIL", f"{key} must start with http:// or https://."
        status = http_status("HEAD", parts._replace(query=""), _ANSWER_SECONDS)
    except (ValueError, http.client.InvalidURL):
        return "FAIL", f"{key} is no valid URL. Check its host and port."
    except NO_ANSWER as error:
        return "FAIL", f"{key} ({url}) gives no answer: {error}. {_how_to_start(workspace, key, url)}"
    return "FAIL" if status >= 500 else "OK", f"{key} ({url}) answers {status}."


def _how_to_start(workspace: Workspace, key: str, url: str) -> str:
    for name, service in workspace.config.services.items():
        with suppress(ValueError):
            ready_url = Template(service.ready_url or "").safe_substitute(workspace.env)
            if urlsplit(ready_url).netloc == urlsplit(url).netloc:
                command = service.command if isinstance(service.command, str) else shlex.join(service.command)
                return f"`lbs test run` and `lbs suite run` start it as [services.{name}]: {command}"
    if key in langbot.START_COMMANDS:
        variable, command = langbot.START_COMMANDS[key]
        if folder := workspace.env.get(variable):
            path = workspace.root / os.path.expanduser(folder)
            return f"Start it with: cd {shlex.quote(str(path))} && {command}"
        if langbot.required_variables(workspace.root):
            return f"Set {variable}, and start it in that folder with: {command}"
    return "Start the server, or give its command and ready_url under [services.NAME] in lbs.toml."
