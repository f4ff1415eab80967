import random

import pytest

from lineage_core.model.secrets import Secrets, mask_details, mask_secrets
from tests.secrets.kinds import OTHER, SAS, SQL

KINDS = [*SQL, *SAS, *OTHER]


@pytest.mark.parametrize("secret", ["hunter2", "tiger", "Zq8-x_Lm3Vt9Kd0"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_credential_is_masked_and_nothing_else(kind, secret):
    if "read=§" in kind:
        secret = secret.replace("-", "")  # A data set's password is a name.
    masked = mask_secrets(kind.replace("§", secret))
    # Where two stand side by side, they are the halves of one credential.
    for inner in ";.@/ ":
        kind = kind.replace(f"§{inner}§", "§*§")
    assert masked == kind.replace("§", "*" * len(secret))


@pytest.mark.parametrize(
    ("code", "secret"),
    [
        ("PASSWORD '§'", "it''s; a (b), c"),
        ("PASSWORD '§'", "$ecret1"),
        ("password='§'", "+abc"),
        ("password='§'", "&abc"),
        ("password='§'", "Y"),
        ("WHERE name = 'etl' AND password = '§'", "hunter2"),
        ("password text CHECK (password <> '§')", "hunter2"),
        ("WHERE password != '§'", "hunter2"),
        ("WHERE password NOT IN ('expired', '§')", "hunter2"),
        ("WHERE password LIKE '§'", "hunter2%"),
        ('if password == "§":', "hunter2"),
        ("'Server=s;Pwd=§;Uid=u'", "@dmin (1), b"),
        ("'Server=s;Pwd=§;Uid=u'", "ab(c)"),
        ("'Server=s;Pwd={§}'", "hunter"),
        ('{"password": "§", "a": "b"}', 'a\\"b'),
        ("libname a odbc password=§;", "p@ss#w0rd!"),
        ("libname a odbc password=§;", "secret"),
        ("libname a odbc password=§ dsn=d;", "hunter(2)"),
        ("%let pw=§;", "two words"),
        ("password=§", "pässwörd"),
        ("İİ password = '§'", "x1"),
        ("cut short: PASSWORD '§", "hunt"),
        ("PASSWORD\n  '§'", "hunter2"),
        ("set echo on\npassword=§", "hunter2"),
        ("-- log in with user=bob and password=§", "hunter2"),
        ("key: '§'", "9f86d081884c7d659a2feaa0c55ad015"),
        ("secret: |\n  §\nnext: 1", "abc"),
        ("- name: DB_PASSWORD\n  value: §\n", "abc"),
        ("-----BEGIN RSA PRIVATE KEY-----§-----END RSA PRIVATE KEY-----", "\nMIIE\nab+/=\n"),
        ("'basic.auth.user.info' '§'", "bob:hunter2"),
        ("\\set word '§'\nALTER ROLE r PASSWORD :'word';", "zq1x"),
        ("\\set word §\nCREATE USER r WITH PASSWORD :word;", "zq1x"),
        ("password :'§'", "zq1x"),
        ("https://h/f.json?key=§&day=1", "Zq7wK9xv2M"),
        ("get(base + '?day=1&key=§')", "hunter2"),
        ("https://api.corp/f?code=§", "Zq7wK9xv2M=="),
        ("mysql -u root \\\n  -p§ shop", "hunter2"),
        ("mysql -u root \\\r\n-p§ shop", "hunter2"),
        ("sqlcmd -S s -P \\\n  § -Q x", "hunter2"),
        ("sqoop import --password \\\n  § --table t", "hunter2"),
        ("args:\n  - --password\n  - §\n  - --table", "hunter2"),
        ('args:\n  - "--db-password"\n  - "§"', "two words"),
        ("f('§')", "AKIA" + "ABCDEFGHIJKLMNOP"),
        ("f('§')", "ghp_" + "a1" * 18),
        ("f('§')", "dapi" + "0a" * 16),
        ("f('§')", "xoxb-" + "1234567890-abc"),
        ("f('§')", "eyJ" + "hbGciOiJI.eyJzdWIiOiIx.SflKxwRJ"),
    ],
)
def test_awkward_values(code, secret):
    stars = "\n".join("*" * len(line) for line in secret.split("\n"))
    assert mask_secrets(code.replace("§", secret)) == code.replace("§", stars)


@pytest.mark.parametrize(
    "code",
    [
        "CASE WHEN pass = 'Y' THEN 1 END",
        "CASE WHEN (t.pass = 'merit') THEN 1 END",
        "WHERE read=1 AND bypass = 'y'",
        "WHERE a = 1\n  AND u.password = 'expired' OR [secret] = 'top' OR NOT \"u\".\"token\" = 'USDC'",
        '{"query": "SELECT a FROM t\\nWHERE\\npass = \'merit\'"}',
        "JOIN b ON a.password = b.password",
        "WHERE password <> 'expired' AND password NOT LIKE '%reset%' AND password IN ('none', 'unset')",
        "SELECT IIF(pass = 'merit', 1, 0), password \"Pwd\", pass = score FROM t",
        "UPDATE u SET password = new_password, pw = md5(x), token = s.token",
        "WHERE name IN ('password', 'email') AND secret::text <> 'x'",
        "if pass = 'merit' then pw = weight; else pw = wt*2;",
        "set a(where=(pass='merit')); pass = 'Y'; pass = 1;",
        "PRINT 'Enter the password: ' + @name + ' now'",
        "PRINT 'Bad password '; SELECT 'x'",
        "PRIMARY KEY (id), sort_key = 'customer_id_2026_01', account_key = 12, password_file = 'x.txt'",
        "%let p=0.05; %macro m(p); libname a odbc pwd=&p; %mend; %other(0.05)",
        'libname a odbc password=&pw pwd="&pw" pass=%sysget(PW);',
        "password=${DB_PASSWORD} pwd='$(Pw)' secret=\"{{ var('s') }}\" EXEC p @password = @given",
        "connect(password=os.environ['PW'], token=get_token(), secret=None)",
        "abfss://raw@lake.dfs.core.windows.net/t https://h:8080/a@b s3://b/a@b file://C:/a@b",
        "SELECT * FROM s3('https://b/k', 'CSV', 'a UInt8'), s3('https://b/k', NOSIGN), remote('h', db.t, 'u')",
        "mysql -h h -P 3306 -p shop",
        "CONNECT BY a/b = 1",
        "https://h/f?key=orders&code=US https://h/f?code=E06000001&key=sales2026/q1.csv https://h/f?key=${key}",
        "%if &key=A1b2C3d4 %then %do; account=1; key=id; %end;",
        "SELECT `password`, `token` FROM t WHERE `pass` = 'merit' AND `secret` IN ('a')",
        "SELECT zip , total -Paid, DETERMINISTIC_ENCRYPT(k.keyset, 'plain', 'context') FROM t",
        'args: ["--password", "--table", "tt", "--password-file", "p", "--key", "id"]',
        'add_argument("--password", help="for the database"); add_argument("--token", "-t")',
        "unzip -p f.zip /Path/a.csv; isql dsn u < q.sql; isql -U sa -S srv -i q.sql # isql is a small tool",
        'pymysql.connect("h", "u", db="shop"); socket.connect("h", "a", "b")',
        "/* Rows are identified by the variable id. */ put 'Passed: ' pass ' of all';",
    ],
)
def test_logic_is_left(code):
    assert mask_secrets(code) == code


def test_a_credential_is_masked_where_it_stands_alone_in_derived_text():
    secrets = Secrets("%let password=Hunter2xyz; %let pw=shop; data shop.a; x = '&password'; run;")
    assert secrets.mask("x = 'Hunter2xyz' in shop.a") == "x = '**********' in shop.a"
    assert secrets.mask("at 'HUNTER2', but not hunters") == "at '*******', but not hunters"


def test_details_are_masked_by_their_names():
    details = {"tags": [{"key": "token", "value": "abc123"}], "pass": "Y", "pwd": 1234, "rows": 5, "key": "id"}
    assert mask_details(details) == details | {"tags": [{"key": "token", "value": "******"}], "pwd": "****"}


def test_offsets_and_lines_are_kept_whatever_the_text():
    draw = random.Random(12)
    for _ in range(1_500):
        pieces = [draw.choice(KINDS).replace("§", "é1x") for _ in range(3)]
        text = "".join(piece[draw.randrange(20) : draw.randrange(90)] + draw.choice("\n '\"") for piece in pieces)
        masked = mask_secrets(text)
        assert len(masked) == len(text)
        assert all(new == old or (new == "*" and old != "\n") for old, new in zip(text, masked, strict=True))


@pytest.mark.parametrize(
    "code",
    [
        'PASSWORD = (\n    "§"\n)',
        'PASSWORD: str = (\r\n    "§"\r\n)',
        'API_TOKEN = (\n    "§"\n    "§"\n)',
        'password = \\\n    "§"',
        'settings = {"password": (\n    "§"\n)}',
    ],
)
def test_a_value_that_is_wrapped_onto_the_next_line_is_masked(code):
    assert mask_secrets(code.replace("§", "hunter2")) == code.replace("§", "*******")
