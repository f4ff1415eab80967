"""Credentials that a function or a procedure takes by position."""

from __future__ import annotations

import re
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets.keys import Promise, promise_of
from lineage_core.model.secrets.literals import literal_at
from lineage_core.model.secrets.scan import Scan

_OBJECT_STORES = ("s3", "gcs", "oss", "cosn", "s3queue", "deltalake", "hudi", "iceberg", "icebergs3")
_ON_CLUSTERS = ("s3cluster", "deltalakecluster", "hudicluster", "icebergcluster", "icebergs3cluster")
_FORMAT = lazy_regex(
    r"""['"]*(?:nosign|auto|(?:csv|tsv|tabseparated|json|parquet|orc|avro|arrow|native|rowbinary|lineas|values)"""
    r"""[a-z]*+)\b|['"]+\w+ \w"""
)
_POSITIONS = {
    # ClickHouse's table functions and engines. As a database's engine, MySQL takes no table.
    "mysql postgresql mongodb materializedpostgresql materializedmysql": (-1,),
    "remote remotesecure": (-1,),
    "azureblobstorage azurequeue icebergazure": (4,),
    "azureblobstoragecluster": (5,),
    "redis": (2,),
    "encrypt decrypt trydecrypt aes_encrypt_mysql aes_decrypt_mysql": (1, 2),
    # Encryption in MySQL, Spark, PostgreSQL, Snowflake, SQL Server, Oracle and DuckDB.
    "aes_encrypt aes_decrypt try_aes_decrypt des_encrypt des_decrypt encrypt_iv decrypt_iv hmac": (1,),
    "pgp_sym_encrypt pgp_sym_decrypt pgp_sym_encrypt_bytea pgp_sym_decrypt_bytea add_parquet_key": (1,),
    "encrypt_raw decrypt_raw try_decrypt try_decrypt_raw": (1,),
    "pgp_pub_decrypt pgp_pub_decrypt_bytea": (1, 2),
    "encryptbypassphrase decryptbypassphrase crypt pwdencrypt pwdcompare fernet": (0,),
    "decryptbycert decryptbyasymkey": (2,),
    # BigQuery's take a keyset first.
    "aead.encrypt aead.decrypt_string aead.decrypt_bytes keys.keyset_from_json keys.keyset_to_json": (0,),
    "deterministic_encrypt deterministic_decrypt_string deterministic_decrypt_bytes keys.rotate_keyset": (0,),
    "keys.keyset_chain dlp_key_chain": (1,),
    "keys.add_key_from_raw_bytes": (0, 2),
    # Drivers of Python, R, PHP and Perl.
    "pymysql.connect mysqldb.connect pymssql.connect ibm_db.connect ibm_db.pconnect ibm_db_dbi.connect": (2,),
    "odbcconnect odbc_connect mysql_connect mysqli_connect mysqli db2_connect pdo dbi->connect": (2,),
    "cx_oracle.connect cx_oracle.sessionpool oci_connect oci_pconnect": (1,),
    "dbconnect": (3,),
    # Logins.
    "sp_addlinkedsrvlogin": (4,),
    "sp_addlogin sp_addapprole sp_setapprole sp_approlepassword sp_xp_cmdshell_proxy_account": (1,),
    "sp_password": (0, 1),
    "create_credential getconnection": (2,),
    "httpbasicauth httpdigestauth authenticate login networkcredential": (1,),
    "create_aws_credentials": (0, 1, 2),
}
_BY_ROUTINE = {name: positions for names, positions in _POSITIONS.items() for name in names.split()}
_ROUTINES = (*_BY_ROUTINE, *_OBJECT_STORES, *_ON_CLUSTERS)
_CALLED = lazy_regex(r"\]?\s*+\(|\]?[ \t]++(?=n?'|@|\d|null\b)|\]?\s++(?=n?'|@)")
_PIECE = lazy_regex(r"""/\*.{0,500}?\*/|[^'"(),;\n\\%/]++|.""", re.DOTALL)
_COMMENTS = lazy_regex(r"(?:/\*.*?\*/\s*+)*+", re.DOTALL)
_NAMED = lazy_regex(r"@?(\w++)\s*+(?:=>?|:=)\s*+")
_WRAPPER = lazy_regex(r"(?:(?:unhex|hextoraw|to_binary|from_base64|from_hex|decode|cast|[\w.]*_to_raw)\s*+\(\s*+)?")
_INSERT = lazy_regex(r"into\s++[^\s(]{1,200}+\s*+\(([^()]{1,2000}+)\)\s*+values\s*+(?=\()")
_NEXT_ROW = lazy_regex(r"\s*+,\s*+(?=\()")
_MOST_PIECES = 200


class ArgumentPlace(NamedTuple):
    """Where one argument of a call stands in the text."""

    name: str
    """In lower case; empty if it is passed by position."""
    start: int
    end: int
    """Of its value."""


def arguments_at(scan: Scan, position: int) -> tuple[list[ArgumentPlace], int]:
    """The arguments that follow a routine's name, in brackets or as T-SQL lists them; and where they end."""
    opening = _CALLED.match(scan.lowered, position)
    if opening is None:
        return [], position
    text, is_bracketed = scan.text, opening[0].endswith("(")
    start = position = opening.end()
    arguments, depth = [], 0
    for _ in range(_MOST_PIECES):
        piece = _PIECE.match(text, position)
        if piece is None or piece[0] == ";" or (piece[0] == ")" and not depth):
            break
        if piece[0] == "\n" and not is_bracketed and text[start:position].strip():
            break
        if piece[0] == "," and not depth:
            arguments.append(_argument(scan, start, position))
            start = piece.end()
        depth += {"(": 1, ")": -1}.get(piece[0], 0)
        quoted = literal_at(text, position) if len(piece[0]) == 1 else None
        position = quoted.after if quoted else piece.end()
    return [*arguments, _argument(scan, start, position)], position


def _argument(scan: Scan, start: int, end: int) -> ArgumentPlace:
    written = scan.text[start:end]
    start, end = end - len(written.lstrip()), start + len(written.rstrip())
    comments = _COMMENTS.match(scan.lowered, start, end)
    start = comments.end() if comments else start
    named = _NAMED.match(scan.lowered, start, end)
    return ArgumentPlace(named[1], named.end(), end) if named else ArgumentPlace("", start, max(start, end))


def find_calls(scan: Scan) -> None:
    """Mark the arguments that known routines take as credentials."""
    names = [name for name in _ROUTINES if name in scan.lowered]
    if names:
        called, position = re.compile(rf"(?:{'|'.join(map(re.escape, names))})\b"), 0
        while match := called.search(scan.lowered, position):
            position = match.end()
            if re.match(r"\w", scan.lowered[match.start() - 1 : match.start()]):
                continue
            arguments, end = arguments_at(scan, position)
            _hide_arguments(scan, match[0], arguments)
            # Other calls may be nested in a whole one. One that never closes is not read again and again.
            if not scan.text.startswith(")", end):
                position = end
    if "values" in scan.lowered:
        for insert in _INSERT.finditer(scan.lowered):
            _hide_inserted(scan, insert)


def _hide_arguments(scan: Scan, routine: str, arguments: list[ArgumentPlace]) -> None:
    for position in _secret_positions(scan, routine, arguments):
        if position < len(arguments) and not arguments[position].name:
            start = arguments[position].start
            wrapper = _WRAPPER.match(scan.lowered, start)
            scan.expression(wrapper.end() if wrapper else start)


def _secret_positions(scan: Scan, routine: str, arguments: list[ArgumentPlace]) -> list[int]:
    written = [scan.lowered[argument.start : argument.end] for argument in arguments]
    if routine in _OBJECT_STORES or routine in _ON_CLUSTERS:
        # The URL is followed by a key, its secret and a session's token, unless the format comes sooner.
        first = 2 if routine in _ON_CLUSTERS else 1
        positions = []
        for position in range(first, min(first + 3, len(written))):
            if _FORMAT.match(written[position]):
                break
            positions.append(position)
        return positions
    if routine.startswith("remote"):
        # The table is either one argument, `db.t`, or two. The user and the password follow it.
        is_one = len(written) > 1 and ("." in written[1] or "(" in written[1])
        return [3 if is_one else 4]
    if _BY_ROUTINE[routine] == (-1,):
        return [3 if len(written) == 4 else 4]
    if _BY_ROUTINE[routine] == (1, 2) and not routine.startswith("pgp"):
        # ClickHouse takes the cipher first, and Oracle second. PostgreSQL and Snowflake take the key second.
        has_cipher = any(re.match(r"'+aes-|dbms_crypto", text) for text in written[:2])
        return [2 if has_cipher else 1]
    return list(_BY_ROUTINE[routine])


def _hide_inserted(scan: Scan, insert: re.Match[str]) -> None:
    """`INSERT INTO logins (name, password) VALUES ('etl', 'x')`."""
    columns = scan.text[insert.start(1) : insert.end(1)].split(",")
    secret = [number for number, name in enumerate(columns) if promise_of(name.strip()) is Promise.CERTAIN]
    position: int | None = insert.end()
    while secret and position is not None:
        values, end = arguments_at(scan, position)
        for number in secret:
            if number < len(values):
                scan.expression(values[number].start)
        following = _NEXT_ROW.match(scan.text, end + 1)
        position = following.end() if following else None
