"""Gives LangBot a pipeline with the local provider, and sends one Debug Chat message in Chromium."""

import json
import os
import shutil
import sys
import urllib.request
from datetime import datetime
from pathlib import Path
from typing import Any

from playwright.sync_api import Error, Page, expect, sync_playwright

ENV = os.environ
EVIDENCE = Path(ENV["LBS_EVIDENCE_DIR"])
ACCOUNT = {"user": "qa@example.com", "password": ENV["LANGBOT_ADMIN_PASSWORD"]}
OFFLINE = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"),
    *("--disable-quic", f"--proxy-server={ENV['PROVIDER_URL']}"),
]


def call(method: str, path: str, body: object = None, token: str = "") -> Any:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(
        f"{ENV['LANGBOT_BACKEND_URL']}/api/v1{path}", data, headers, method=method
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
        answer = json.load(response)
    if answer["code"]:
        raise RuntimeError(f"{method} {path}: {answer['msg']}")
    return answer["data"]


def make_pipeline() -> str:
    if not call("GET", "/user/init")["initialized"]:
        call("POST", "/user/init", ACCOUNT)
    token = call("POST", "/user/auth", ACCOUNT)["token"]
    call("POST", "/system/wizard/completed", {"status": "skipped"}, token)

    key = "revoked" if ENV.get("LANGBOT_FAKE_PROVIDER_FAULT_STATUS") == "401" else ENV["PROVIDER_API_KEY"]
    name = ENV["LBS_CASE_ID"]
    provider = {"name": name, "requester": "openai-chat-completions", "api_keys": [key]}
    provider = call(
        "POST", "/provider/providers", provider | {"base_url": f"{ENV['PROVIDER_URL']}/v1"}, token
    )
    model = {"name": "gpt-4o-mini", "provider_uuid": provider["uuid"], "abilities": [], "extra_args": {}}
    model = call(
        "POST", "/provider/models/llm", model | {"context_length": 8192, "prefered_ranking": 0}, token
    )

    uuid = call("POST", "/pipelines", {"name": name, "description": ""}, token)["uuid"]
    config = call("GET", f"/pipelines/{uuid}", None, token)["pipeline"]["config"]
    config["ai"]["local-agent"]["model"] = {"primary": model["uuid"], "fallbacks": []}
    call("PUT", f"/pipelines/{uuid}", {"config": config}, token)
    return uuid


def record(page: Page) -> None:
    def write(name: str, entry: str) -> None:
        with (EVIDENCE / name).open("a", encoding="utf-8") as file:
            print(f"[{datetime.now().astimezone().isoformat(timespec='milliseconds')}] {entry}", file=file)

    def on_response(response: Any) -> None:
        if response.status >= 400:
            write("network.log", f"[response] {response.status} {response.request.method} {response.url}")

    def on_failure(request: Any) -> None:
        write("network.log", f"[requestfailed] {request.method} {request.url} {request.failure}")

    for name in ("console.log", "network.log"):
        (EVIDENCE / name).touch()
    page.on("console", lambda message: write("console.log", f"[{message.type}] {message.text}"))
    page.on("pageerror", lambda error: write("console.log", f"[pageerror] {error.stack or error.message}"))
    page.on("response", on_response)
    page.on("requestfailed", on_failure)


def chat(page: Page, pipeline: str) -> None:
    page.goto(f"{ENV['LANGBOT_FRONTEND_URL']}/login")
    page.fill("input[name=email]", ACCOUNT["user"])
    page.fill("input[type=password]", ACCOUNT["password"])
    page.press("input[type=password]", "Enter")
    page.wait_for_url("**/home**")
    page.goto(f"{ENV['LANGBOT_FRONTEND_URL']}/home/pipelines?id={pipeline}")
    page.get_by_role("tab", name="Debug").click()
    page.get_by_role("tabpanel").get_by_role("textbox").fill(ENV["LANGBOT_E2E_PROMPT"])
    page.get_by_role("button", name="Send", exact=True).click()
    reply = page.get_by_role("tabpanel").locator(".justify-start .markdown-body")
    reply.wait_for()
    expect(reply).to_have_text(ENV["LANGBOT_E2E_EXPECTED_TEXT"])


def finish(status: str, reason: str, evidence: list[str]) -> None:
    ids = {"case_id": ENV["LBS_CASE_ID"], "run_id": ENV["LBS_RUN_ID"]}
    result = ids | {"status": status, "reason": reason, "evidence_collected": evidence}
    (EVIDENCE / "result.json").write_text(json.dumps(result, indent=2) + "\n")
    sys.exit({"pass": 0, "fail": 1, "blocked": 2}[status])


def main() -> None:
    names = [ENV["CHROMIUM"]] if ENV.get("CHROMIUM") else ["chromium", "chromium-browser", "google-chrome"]
    if not (chromium := next(filter(None, map(shutil.which, names)), None)):
        finish("blocked", "Chromium was not found. Install it, or set CHROMIUM to its path.", [])
    pipeline = make_pipeline()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=OFFLINE, headless="LBS_HEADED" not in ENV
        )
        page = browser.new_page(locale="en-US")
        page.set_default_timeout(60_000)
        record(page)
        try:
            chat(page, pipeline)
            status, reason = "pass", f"Debug Chat answered: {ENV['LANGBOT_E2E_EXPECTED_TEXT']}"
        except (AssertionError, Error) as error:
            status, reason = "fail", " ".join(str(error).splitlines()[:2])
        page.screenshot(path=EVIDENCE / "screenshot.png")
        browser.close()
    finish(status, reason, ["ui", "screenshot", "console", "network", "backend_log"])


if __name__ == "__main__":
    main()
