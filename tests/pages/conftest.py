import sys
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

APP = Path(__file__).parents[2] / "app.py"


@pytest.fixture
def open_page(estate, monkeypatch):
    """Runs the app on the estate's store, at an address."""

    def run(**address):
        monkeypatch.setattr(sys, "argv", ["app.py", str(estate.folder), "--store", str(estate.store), "--no-refresh"])
        page = AppTest.from_file(APP, default_timeout=60)
        page.query_params.update(address)
        page.run()
        assert not page.exception
        return page

    return run
