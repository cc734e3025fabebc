"""`lbs env doctor`: whether this machine is set up for a run."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from lbs.workspace.config import load_config
from lbs.workspace.project import Workspace

# OK, WARN or FAIL, and what was found.
Check = tuple[str, str]

_URLS = ("LANGBOT_BACKEND_URL", "LANGBOT_FRONTEND_URL")
_PATHS = {
    "LANGBOT_REPO": "FAIL",
    "LANGBOT_WEB_REPO": "FAIL",
    "LANGBOT_CHROMIUM_EXECUTABLE": "FAIL",
    "LANGBOT_BROWSER_PROFILE": "WARN",
}
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
_ANSWER_SECONDS = 2.5


def required_keys(workspace: Workspace) -> tuple[str, ...]:
    """LangBot's own layout needs these. A project with an lbs.toml decides for itself."""
    return () if (workspace.root / "lbs.toml").exists() else (*_URLS, "LANGBOT_DEV_FRONTEND_URL", *_PATHS)


def examine(workspace: Workspace) -> Iterator[Check]:
    env = workspace.env
    for key in required_keys(workspace):
        if not env.get(key):
            yield "FAIL", f"{key} is blank. Set it in {workspace.base / '.env.local'}."
    for key, severity in _PATHS.items():
        if value := env.get(key):
            found = os.path.exists(workspace.root / os.path.expanduser(value))
            yield ("OK", f"{key} exists.") if found else (severity, f"{key} is {value}, which is absent.")
    yield from _proxies(env, workspace.root)
    urls = {key: env.get(key) for key in _URLS} | {"backend_url": load_config(workspace.root).backend_url}
    yield from (_reach(key, url) for key, url in urls.items() if url)


def _proxies(env: Mapping[str, str], root: Path) -> Iterator[Check]:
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
    if socks and (repo := env.get("LANGBOT_REPO")):
        python = root / os.path.expanduser(repo) / ".venv/bin/python"
        try:
            subprocess.run([python, "-c", "import socksio"], capture_output=True, timeout=20, check=True)
            yield "OK", "LangBot can use the SOCKS proxy."
        except (OSError, subprocess.SubprocessError):
            yield "FAIL", f"A SOCKS proxy is set, and {python} cannot import socksio. Install it there."


def _reach(key: str, url: str) -> Check:
    """Asks the server itself, through no proxy and no redirect."""
    import http.client

    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            return "FAIL", f"{key} must start with http:// or https://."
        kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        connection = kind(parts.hostname, parts.port or kind.default_port, timeout=_ANSWER_SECONDS)
        connection.request("HEAD", parts.path or "/")
        status = connection.getresponse().status
        connection.close()
    except (ValueError, http.client.InvalidURL):
        return "FAIL", f"{key} is no valid URL. Check its host and port."
    except (OSError, http.client.HTTPException) as error:
        return "FAIL", f"{key} ({url}) gives no answer: {error}. Start the server."
    return "FAIL" if status >= 500 else "OK", f"{key} ({url}) answers {status}."
