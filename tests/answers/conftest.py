import pytest

from tests.support import run_cli

PIPELINE = {
    "orders.sql": """\
        CREATE TABLE orders (id int, amount int, kind text, status text, note text);
        """,
    "net.sql": """\
        CREATE TABLE net AS
        SELECT id,
            CASE WHEN kind = 'refund' THEN -amount ELSE amount END AS amount
        FROM orders
        WHERE status = 'paid';
        """,
    "total.sql": """\
        CREATE TABLE total AS
        SELECT sum(amount) AS amount FROM net;
        """,
}


@pytest.fixture
def ask(estate, capsys):
    """Runs a command on a small pipeline, to which a test may add."""
    estate.write(PIPELINE)
    return lambda *arguments: run_cli(capsys, *arguments, "--in", estate.folder)
