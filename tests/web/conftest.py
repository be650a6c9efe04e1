import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from servers import run_server

BROWSER_TIMEOUT_MS = 240_000  # includes compiling the kernels


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("web") / "server"


@pytest.fixture(scope="module")
def client(data_directory):
    with run_server(data_directory) as (client, _):
        yield client


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Debian's chromium package")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A browser page. Any console error, uncaught exception or alert fails the test; a confirmation is accepted."""
    errors = []

    def record_console_error(message):
        is_refused_api_request = "/api/" in message.location["url"] and "Failed to load resource" in message.text
        if message.type == "error" and not is_refused_api_request:
            errors.append(message.text)

    def handle_dialog(dialog):
        if dialog.type != "confirm":
            errors.append(dialog.message)
        dialog.accept()

    with browser.new_page(viewport={"width": 1300, "height": 1000}) as page:
        page.set_default_timeout(BROWSER_TIMEOUT_MS)
        expect.set_options(timeout=BROWSER_TIMEOUT_MS)
        page.on("console", record_console_error)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", handle_dialog)
        yield page
    assert errors == []
