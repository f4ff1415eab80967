import pytest

from lineage_core import services
from lineage_core.model import InputError, StoreError
from lineage_core.services.serving.background import BackgroundRefresh
from lineage_core.services.serving.uploads import all_uploads, save_upload, without_temporary_paths
from tests.support import all_bytes_in


@pytest.mark.parametrize("name", ["../a.sql", "x/../../a.sql", "..\\a.sql", "", "a\0.sql"])
def test_a_name_cannot_lead_outside(name):
    with pytest.raises(InputError):
        save_upload([(name, b"SELECT 1")])


def test_an_absolute_name_lands_inside(tmp_path):
    workspace = save_upload([(f"{tmp_path}/a.sql", b"SELECT 1")]).workspace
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
    workspace = save_upload((name, text.encode()) for name, text in files.items()).workspace
    job = BackgroundRefresh(workspace, None, 0, keep_going=False)
    job.wait()
    with workspace.open() as store:
        assert (job.failure, services.search(store, "secret")) == ("", [])
        assert store.diagnostics.all()


def test_a_store_can_be_uploaded(estate):
    workspace = save_upload([("mine.db", estate.sql("SELECT a FROM s;").store.read_bytes())]).workspace
    with workspace.open() as store:
        assert (workspace.read_only, [asset.name for asset in store.assets.all()]) == (True, ["s"])


def analysed(files):
    upload = save_upload((name, text.encode()) for name, text in files.items())
    job = BackgroundRefresh(upload.workspace, None, 0, keep_going=False)
    job.wait()
    return upload, job.failure


LOADER = {
    "etl/load.sql": "CREATE TABLE t (a int); COPY t FROM 'data.csv' CSV HEADER;",
    "etl/data.csv": "a\n1\n",
    "etl/job.R": "dbReadTable(con, 't')",
    "etl/a.sas": "libname here '.'; %include 'gone.sas'; proc import datafile='data.csv' out=here.u; run;",
}


def test_no_report_names_the_temporary_folder():
    upload, _ = analysed(LOADER)
    assert b"lineage-uploads" not in all_bytes_in(upload.workspace.store)
    with upload.workspace.open() as store:
        start = services.find(store, "t")
        audit = services.audit_report(store, [start], git=False)
        exports = [services.export(store, each) for each in services.EXPORT_FORMATS]
        assert store.assets.get(f"file:upload {upload.number}/etl/data.csv")
        assert not any("lineage-uploads" in text for text in (audit, str(services.paths(store, start)), *exports))
    assert services.verify(audit, services.Workspace((), upload.workspace.store)).passed


def test_a_report_of_an_upload_stands_against_the_folder_itself(estate):
    upload, _ = analysed(LOADER)
    with upload.workspace.open() as store:
        audit = services.audit_report(store, [services.find(store, "t")], git=False)
    assert services.verify(audit, services.Workspace.locate(estate.write(LOADER).folder / "etl")).passed


def test_no_failure_names_the_temporary_folder(estate):
    upload, failure = analysed({"etl/lineage.toml": "dialect = "})
    assert failure.startswith(f"upload {upload.number}/etl/lineage.toml: ")
    upload = save_upload([("mine.db", estate.sql("SELECT a FROM s;").store.read_bytes()[:20_000])])
    with pytest.raises(StoreError) as damage, upload.workspace.open() as store:
        store.assets.all()
    assert without_temporary_paths(str(damage.value)).startswith(f"The store mine.db (upload {upload.number}) is dam")


def test_an_uploaded_folder_knows_its_own_export(estate):
    with estate.sql("CREATE TABLE t AS SELECT a FROM s;").open() as store:
        export = services.export(store, "ldf")
    upload, _ = analysed({"script.sql": "CREATE TABLE t AS SELECT a FROM s;", "out.ldf": export})
    with upload.workspace.open() as store:
        assert [(file.path, file.reason) for file in store.skipped.all()] == [("out.ldf", "own export")]


def test_earlier_uploads_are_listed_by_their_own_names():
    save_upload([("a.sql", b"")])
    save_upload([("etl/a.sql", b""), ("etl/b.sql", b"")])
    assert [(upload.name, upload.files) for upload in all_uploads()[:2]] == [("etl", 2), ("a.sql", 1)]
