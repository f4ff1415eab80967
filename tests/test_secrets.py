import pytest

from lineage_core.model.secrets import mask_secrets


@pytest.mark.parametrize(
    "code",
    [
        "%let dbpwd=hunter2;",
        "%let orapw = hunter2;",
        "libname a odbc password=%str(hunter2);",
        "set a(read=hunter2 alter='hunter2');",
        "proc pwencode method=sas002 in='hunter2';",
        "%connect({SAS002}hunter2)",
        "CREATE LOGIN a WITH PASSWORD = N'hunter2'",
        "SET @adminPassword = 'hunter2'",
        "CREATE USER a IDENTIFIED BY hunter2;",
        "postgres://etl:hunter2@db/x",
    ],
)
def test_a_credential_is_masked_in_place(code):
    assert mask_secrets(code) == code.replace("hunter2", "*******")


@pytest.mark.parametrize(
    "code",
    ["WHERE read=1 AND bypass = 'y'", "ON a.password = b.password", "SET pw = md5(x)", "WHERE pass = 1", "pw = wt*2;"],
)
def test_other_code_is_left(code):
    assert mask_secrets(code) == code
