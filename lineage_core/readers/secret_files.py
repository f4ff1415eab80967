"""Files that may hold credentials. They are never opened, whether to be searched or because code reads them."""

import re

from lineage_core.model.regexes import lazy_regex

_CONFIGURATION = r"\.(?:ya?ml|json|toml|ini|cfg|conf|properties|xml|txt)"
_HOLDS_SECRETS = lazy_regex(
    rf"""
      \.env(?:rc|[._-].*)? | \.renviron | id_(?:rsa|dsa|ecdsa|ed25519).* | profiles\.ya?ml | connections\.toml
    | [._](?:pgpass|netrc|npmrc|pypirc|my\.cnf|authinfo|databrickscfg|htpasswd|git-credentials|s3cfg|boto|odbc\.ini)
    | pgpass\.conf | kubeconfig | .*\.tf(?:vars\.json|state\.backup) | (?:credentials?|secrets?|passwords?)
    | (?: (?:.*[._-])? (?:credentials?|secrets?|keyfile|(?:account|private|api|sa)[_-]?key|service[_-]?account)
        | passwords? | key | (?:credentials?|secrets?)[._-](?:dev|test|prod|local)\w* ) {_CONFIGURATION}
    """,
    re.VERBOSE,
)
_SECRET_FOLDERS = frozenset({".ssh", ".aws", ".gnupg", ".kube", ".secrets"})
_ENDINGS = tuple(
    f".{ending}"
    for ending in [
        "env",
        "pem",
        "key",
        "p8",
        "p12",
        "pfx",
        "jks",
        "keystore",
        "keytab",
        "ppk",
        "gpg",
        "kdbx",
        "tfvars",
        "tfstate",
    ]
)


def may_hold_secrets(path: str) -> bool:
    """Whether a file's name, or a folder above it, says that it holds credentials.

    >>> [may_hold_secrets(path) for path in (".env.prod", "conf/secrets.yml", ".aws/config", "conf/job.yml")]
    [True, True, True, False]
    """
    *folders, name = path.lower().rstrip("/").split("/")
    is_named_so = name.endswith(_ENDINGS) or _HOLDS_SECRETS.fullmatch(name) is not None
    return is_named_so or not _SECRET_FOLDERS.isdisjoint([*folders, name])
