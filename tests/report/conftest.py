from pathlib import Path

import pytest


@pytest.fixture
def visit(chromium):
    """Opens a file, and checks afterwards that the page logged nothing and asked for nothing."""
    page = chromium.new_page()
    noise, opened = [], []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(str(error)))
    page.on("request", lambda request: request.url in opened or noise.append(request.url))

    def open_file(path):
        opened.append(Path(path).absolute().as_uri())
        page.goto(opened[-1])
        return page

    yield open_file
    page.close()
    assert noise == []
