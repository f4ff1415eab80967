import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import ROOT

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The browser tests need Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=QUIET)


@contextmanager
def serving(scratch, *arguments, command=(sys.executable, "-m", "lineage_core")):
    """`lineage explore` on a free loopback port. Yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [*command, "explore", *map(str, arguments), "--port", str(port), "--no-browser"]
    environment = os.environ | {"LINEAGE_CACHE_DIR": str(scratch), "PYTHONPATH": str(ROOT)}
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=environment, cwd=scratch) as server:
        try:
            said = []
            for line in server.stderr:
                said.append(line)
                if "is at" in line:
                    break
            assert "is at" in "".join(said)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("example")) as address:
        yield address


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as servers:
        yield lambda *arguments: servers.enter_context(serving(tmp_path, *arguments))


class Visitor:
    def __init__(self, page):
        self.page, self.outside, self.errors = page, [], []
        page.route(lambda url: "://127.0.0.1:" not in url, self._refuse)
        page.on("pageerror", self.errors.append)
        page.on("dialog", lambda dialog: (self.errors.append(dialog.message), dialog.dismiss()))

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def go(self, address, **query):
        self.page.goto(f"{address}?{urlencode(query)}" if query else address)
        return self

    def settle(self):
        self.page.wait_for_timeout(300)
        self.page.wait_for_selector("[data-test-script-state=notRunning]")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def row(self, name):
        return self.page.locator(".st-key-tree summary", has_text=name).first

    def open_row(self, name):
        self.row(name).click()
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()
        self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.settle()

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).click()
        return started.value.path().read_text(encoding="utf-8-sig")

    @property
    def key_line(self):
        return self.page.locator(".source .key").first


@pytest.fixture
def visitor(browser):
    """Every test also shows that no page fails, or asks for anything outside the local server."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(30_000)
    visitor = Visitor(context.new_page())
    yield visitor
    failures = visitor.page.locator("[data-testid=stException]").all_inner_texts()
    context.close()
    assert (visitor.outside, visitor.errors, failures) == ([], [], [])
