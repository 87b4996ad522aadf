import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=60_000)


class Server:
    """The `data-agent` command on a free port. `prelude` is Python that runs in it first."""

    def __init__(self, folder: Path, *flags):
        self.folder, self.flags = folder, flags
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, prelude=""):
        ours = ("DATA_AGENT_", "OPENAI_")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        environment |= {"DATA_AGENT_HOME": str(self.folder / "home"), "STREAMLIT_SERVER_HEADLESS": "true"}
        script = f"{prelude}\nfrom data_agent.cli import main\nmain()"
        command = [sys.executable, "-c", script, "--port", str(self.port), *self.flags]
        with (self.folder / "server.log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
        for _ in range(600):
            try:
                httpx.get(f"{self.url}/_stcore/health", trust_env=False)
                return self
            except httpx.TransportError:
                assert self.process.poll() is None, self.log
                time.sleep(0.1)
        raise TimeoutError(self.log)

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("server")).start()
    yield running
    running.kill()
    assert "Traceback" not in running.log, running.log


@pytest.fixture
def own_server(browser, tmp_path):
    server = Server(tmp_path)
    yield server
    server.kill()


@pytest.fixture
def visit(browser):
    """Open an address as a new visitor, with a browser of their own."""
    contexts = []

    def open_page(url):
        contexts.append(browser.new_context(viewport={"width": 1280, "height": 1000}, locale="en-US"))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
