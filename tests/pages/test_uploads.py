import pytest

from lineage_core import services
from lineage_core.model import InputError
from lineage_core.services.background import BackgroundRefresh
from lineage_core.services.uploads import save_upload, uploaded_workspace


@pytest.mark.parametrize("name", ["../a.sql", "x/../../a.sql", "..\\a.sql", "", "a\0.sql"])
def test_a_name_cannot_lead_outside(name):
    with pytest.raises(InputError):
        save_upload([(name, b"SELECT 1")])


def test_an_absolute_name_lands_inside(tmp_path):
    workspace = uploaded_workspace(save_upload([(f"{tmp_path}/a.sql", b"SELECT 1")]))
    assert not (tmp_path / "a.sql").exists()
    assert len(list(workspace.paths[0].rglob("a.sql"))) == 1


def test_an_upload_reads_nothing_outside_its_folder(tmp_path):
    (tmp_path / "secret.sql").write_text("CREATE TABLE secret AS SELECT a FROM s;")
    (tmp_path / "leak.sas").write_text("%macro leak; data lib.secret; set lib.s; run; %mend;")
    files = {
        "lineage.toml": f"[sas]\nautocall = ['{tmp_path}']\nautoexec = '{tmp_path}/leak.sas'",
        "a.sql": f"\\i {tmp_path}/secret.sql\n",
        "a.sas": f"%include '{tmp_path}/leak.sas'; %leak;",
    }
    workspace = uploaded_workspace(save_upload((name, text.encode()) for name, text in files.items()))
    job = BackgroundRefresh(workspace, None, 0, keep_going=False)
    job.wait()
    with workspace.open() as store:
        assert (job.failure, services.search(store, "secret")) == ("", [])
        assert store.diagnostics.all()


def test_a_store_can_be_uploaded(estate):
    workspace = uploaded_workspace(save_upload([("mine.db", estate.sql("SELECT a FROM s;").store.read_bytes())]))
    with workspace.open() as store:
        assert (workspace.read_only, [asset.name for asset in store.assets.all()]) == (True, ["s"])
