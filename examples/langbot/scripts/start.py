"""Starts a command of LangBot's so that it listens on loopback only, and contacts no outside host.

Usage: start.py langbot|lbp [ARGUMENT...]
"""

import os
import socket
import sys
import time
from importlib.metadata import entry_points
from typing import Any


def keep_on_loopback() -> None:
    dead_end = os.environ["PROVIDER_URL"]
    urls = ["SPACE__URL", "SPACE__MODELS_GATEWAY_API_URL", "SPACE__OAUTH_AUTHORIZE_URL", "CLOUD_SERVICE_URL"]
    proxies = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"]
    for name in ("ALL_PROXY", "all_proxy"):
        os.environ.pop(name, None)
    os.environ.update(
        dict.fromkeys(urls + proxies, dead_end),
        NO_PROXY="127.0.0.1,localhost",
        no_proxy="127.0.0.1,localhost",
        SPACE__DISABLE_MODELS_SERVICE="true",
        SPACE__DISABLE_TELEMETRY="true",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        ANONYMIZED_TELEMETRY="False",
        PIP_NO_INDEX="1",
        BOX__ENABLED="false",
        PLUGIN__RUNTIME_WS_URL="ws://127.0.0.1:5400/control/ws",
    )
    bind = socket.socket.bind

    def bind_to_loopback(self: socket.socket, address: Any) -> None:
        """LangBot has no setting for its address."""
        bind(self, ("127.0.0.1", address[1]) if self.family == socket.AF_INET else address)

    socket.socket.bind = bind_to_loopback


def start(command: str, *arguments: str) -> None:
    keep_on_loopback()
    # LangBot's stamps name no zone, so it must run in the one that lbs.toml names.
    os.environ["TZ"] = "Asia/Shanghai"
    time.tzset()
    os.chdir(os.environ["LANGBOT_REPO"])
    sys.argv = [command, *arguments]
    sys.exit(entry_points(group="console_scripts")[command].load()())


if __name__ == "__main__":
    start(*sys.argv[1:])
