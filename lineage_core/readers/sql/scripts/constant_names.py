"""Names that a statement gives as strings, as in `FROM IDENTIFIER($source)`, where the string is known.

`getvariable('top')` names a variable in the same way, and becomes `$top`.
"""

from __future__ import annotations

import re

from lineage_core.readers.placeholders import disguised
from lineage_core.readers.sql.scripts.strings import possible_texts
from lineage_core.readers.sql.scripts.text.masks import NAME, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText, joined
from lineage_core.readers.sql.variables import ScriptVariables

_GET_VARIABLE = form(r"\bGETVARIABLE~\(~<'name>~\)")
_TABLE_CALL = form(r"TABLE~\(")
_CLAUSE = form(r"(?<![\w$])(?:IDENTIFIER|TABLE)~\((?P<string>[^()]*(?:\([^()]*\)[^()]*)*)\)")


def with_constant_names(code: SqlText, variables: ScriptVariables) -> SqlText:
    """The code with the name itself in the place of each such clause. One that may be several names stays."""
    if code.dialect.dollar_parameters and "GETVARIABLE" in code.mask:
        calls = _GET_VARIABLE.finditer(code.mask)
        code = code.edited([(*call.span(), f"${code.group(call, 'name').value()}") for call in calls])
    if not code.dialect.identifier_clause or ("IDENTIFIER" not in code.mask and not _TABLE_CALL.search(code.mask)):
        return code
    edits = []
    for clause in _CLAUSE.finditer(code.mask):
        texts = possible_texts(variables, code.group(clause, "string"))
        if len(texts) != 1 or not texts[0]:
            continue
        name = joined(texts[0])
        if re.fullmatch(NAME, name.mask) and disguised("{") not in name.text:
            edits.append((*clause.span(), name.text))
    return code.edited(edits) if edits else code
