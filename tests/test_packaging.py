import os
import subprocess
import sys
import zipfile

from tests.support import ROOT

OPEN_THE_EXAMPLE = """
import sys
from streamlit.testing.v1 import AppTest
from lineage_core import services
from lineage_core.services.workspace import app_folder

services.analyze(services.example_path())
sys.path.insert(0, str(app_folder()))
page = AppTest.from_file(app_folder() / "app.py", default_timeout=60)
page.query_params["focus"] = "board_pack"
page.run()
print(services.__file__, sys.modules["ui"].__file__, [each.value for each in page.markdown], page.exception)
"""


def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"lineage_core", "lineage_explorer"}
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, "-c", OPEN_THE_EXAMPLE], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout.count(str(site)) == 2, done.stderr
    assert "comes from" in done.stdout
    assert (site / "lineage_core/_app/.streamlit/config.toml").is_file()
