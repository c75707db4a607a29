import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser(program):
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET_CHROMIUM)


@pytest.fixture(scope="module")
def watched(browser):
    """A context without a network, and its faults. Tests share it, as a new window is slow."""
    context = browser.new_context(offline=True)
    context.set_default_timeout(60_000)
    faults = []
    local = ("file:", "data:", "blob:")
    context.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
    context.on("requestfailed", lambda sent: faults.append(sent.url))
    context.on("console", lambda message: message.type == "error" and faults.append(message.text))
    context.on("weberror", lambda thrown: faults.append(thrown.error))
    context.new_page()
    return context, faults


@pytest.fixture
def visit(watched):
    """Opens a page. The test fails if any page logs an error or asks for more than local files."""
    context, faults = watched
    faults.clear()

    def open_page(path, fragment="", **viewport):
        page = context.new_page()
        if viewport:
            page.set_viewport_size(viewport)
        page.goto(path.as_uri() + fragment)
        page.wait_for_selector("body[data-ready]", state="attached")
        return page

    yield open_page
    for page in context.pages[1:]:
        page.close()
    assert faults == []


@pytest.fixture
def printed(program, tmp_path):
    """Prints a page to `printed.pdf`, and gives its text. A form feed ends each sheet."""

    def print_page(page):
        page.pdf(path=tmp_path / "printed.pdf", format="A4")
        command = [program("pdftotext"), "-layout", tmp_path / "printed.pdf", "-"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    return print_page
