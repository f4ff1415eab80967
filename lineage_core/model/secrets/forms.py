"""Credentials that are known by what stands around them, or by their own shape."""

from __future__ import annotations

import re
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets.literals import literal_at
from lineage_core.model.secrets.scan import Scan


class Form(NamedTuple):
    """One way in which a credential is written."""

    hints: str
    """Words of which the text must hold one. Few texts do, so few patterns are ever compiled or run."""
    pattern: str
    """Verbose, and for text in lower case. Its group starts the credential, and ends it unless that is quoted."""
    keeps_case: bool = False


USER_AND_PASSWORD = r"""
    :// (?! [a-z]:[/\\] ) (?: [^\s/:?\#'"\[;=]{0,200}+ )
    : (?! (?: \d{1,5} | [$&{%][\w{}().]++ ) (?: [/?;,\s'"] | \Z ) )
    ( [^\s'"@]{0,500}+ (?: @ [^\s'"@/?;,]{0,200}+ (?=@) )*+ ) @
"""
"""A password may hold `/` and `@`, as AWS's do. What follows a port is a path, whatever it holds."""

_START = r"(?:(?<![\w-])|(?<=\\[nt]))"
_VALUE = r"""( \\*+['"] | (?: [^\s;'"\\] | \\(?!['"]) )++ )"""
_REST_OF_COMMAND = r"(?: [^\n] | (?<=[\\^`])\n | (?<=[\\^`]\r)\n ){0,500}? \s"
_GAP = r"(?: [ \t] | [\\^`]\r?\n )"
"""Between two words of a command, which may go on in the next line."""
_BARE_ARGUMENT = r"""[^\s<>|;&'"\\-] [^\s<>|;]{0,100}+"""
_BETWEEN_ARGUMENTS = lazy_regex(r"""['"]\s*+,\s*+['"]""")
_LISTED_OPTION = lazy_regex(r""",\s*+['"]-[A-Za-z-]""")
_LOGIN = r"""[\w$\#&.{}\[\]]{1,100}+ / ( \\*+" | (?: [^\s@;'"/\\] | \\(?!['"]) )++ )"""
_JOINED = r"""['"] \s*+ (?: \|\| | \+ ) \s*+ (?P<joined>)"""
_ORACLE_TOOLS = "sqlplus sqlldr expdp impdp rman sqlcl tkprof"
_TOOLS_WITH_CAPITAL_P = "sqlcmd osql isql bcp :connect"
_TOOLS_WITH_SMALL_P = "sshpass beeline mongo mongosh mongodump mongoexport mongoimport mongorestore cqlsh hdbsql"


def _any(words: str) -> str:
    return rf"{_START} (?:{'|'.join(words.split())}) (?:\.exe)? (?=\s)"


COMMANDS = (
    Form("jdbc:oracle", rf"jdbc:oracle:\w++: {_LOGIN} (?=@|(?<=\"))"),
    Form(_ORACLE_TOOLS, rf"""{_any(_ORACLE_TOOLS)} (?: \s++ (?: -\w++ | target ) )*+ \s++ \\*+['"]*+ {_LOGIN}"""),
    Form("userid", rf"""userid \s*+ = \s*+ \\*+['"]*+ {_LOGIN}"""),
    Form("conn copy exp imp", rf"""(?: (?:conn(?:ect)? | copy\ from | exp(?<!\wexp) | imp(?<!\wimp)) [ \t]++
         | connect\(['"] ) {_LOGIN}
         (?= @ | (?<=") | ['"]?\)? [ \t]*+ (?: ; | $ | as\ sys | \w++= ) )"""),
    Form("@", r"""(?<=['"=]) \w{1,30}+ / ( [^\s@;'"/]{1,100}+ ) @ (?= // | [\w.-]++:\d | [a-z]\w*+ (?:['";]|$) )"""),
    Form("logon", r"\.logon [ \t]++ [^\s,]{1,200}+ \s*+ , \s*+ ( [^\s;,]++ )"),
    Form("using", rf"connect \s++ to \s++ \w++ \s++ user \s++ \S{{1,100}}+ \s++ using \s++ {_VALUE}"),
    Form("curl", rf"""{_any("curl")} {_REST_OF_COMMAND} (?: -[a-z]{{0,4}}u | --(?:proxy-)?user ) [\s=]*+ \\*+['"]*+
         [^\s:'"]{{0,100}}+ : (?!//) {_VALUE}"""),
    Form("mysql mariadb", rf"{_START} (?:mysql|mariadb)[\w.-]{{0,10}}+ (?=\s) {_REST_OF_COMMAND} -p {_VALUE}", True),
    Form(_TOOLS_WITH_CAPITAL_P, rf"(?i:{_any(_TOOLS_WITH_CAPITAL_P)}) {_REST_OF_COMMAND} [-/]P {_GAP}*+ {_VALUE}",
         True),
    Form(_TOOLS_WITH_SMALL_P, rf"{_any(_TOOLS_WITH_SMALL_P)} {_REST_OF_COMMAND} -p {_GAP}*+ (?!ort|assword) {_VALUE}"),
    # ZIP is also the name of many a column, so only options may stand between it and its password.
    Form("zip", rf"""(?: {_any("unzip")} {_REST_OF_COMMAND} | {_any("zip")} (?: {_GAP}++ -\w++ )*? {_GAP}++ )
         -[a-z]{{0,4}}P {_GAP}*+ {_VALUE}""", True),
    Form("7z rar", rf"{_any('7z 7za 7zz rar unrar')} {_GAP}++ [a-z] (?=\s) {_REST_OF_COMMAND} -p {_VALUE}"),
    # unixODBC's takes a source, a user and a password.
    Form("isql iusql", rf"""(?: ^ | [|;&('"!:] ) [ \t]*+ (?:[\w/]*/)? iu?sql (?: {_GAP}++ -\S++ )*+
         (?: {_GAP}++ (?: {_BARE_ARGUMENT} | "[^"\n]{{1,100}}+" ) ){{2}} {_GAP}++ (?![-<>|&]|\d>) {_VALUE}"""),
    Form("login", rf"{_START} (?:docker|az) \ login (?=\s) {_REST_OF_COMMAND} -p\ + {_VALUE}"),
    Form("redis-cli", rf"{_any('redis-cli')} {_REST_OF_COMMAND} -a\ + {_VALUE}"),
    Form("openssl", rf"{_any('openssl')} {_REST_OF_COMMAND} (?: -k\ + | pass: ) {_VALUE}"),
    Form("/user:", rf"net\ use (?=\s) {_REST_OF_COMMAND} /user:\S++ \ + (?!/) {_VALUE}"),
    Form("authorization", r"""authorization [\\'"\]]*+ \s*+ [:=,]?>? \s*+ [\\'"]*+
         (?: bearer | basic | token | \w{0,9}key ) \ + ( [^\s'"\\,;]++ )"""),
    Form("bearer", r"""bearer \ ( (?= [a-z._~+/-]{0,200}+ \d ) [\w.~+/=-]{6,}+
         | (?<=['"]bearer\ ) [^\s'"\\]++ (?=\\*['"]) )"""),
)  # fmt: skip
"""These may also stand in an asset's name, since SAS can read a command's output as a file."""

_STATEMENTS = (
    Form("identified", r"""identified \s++ (?: (?:with|via) \s++ \S{1,60}+ \s++ (?:by|as|using) | by ) \s++
         (?: (?:values|password) \s++ )? ( n?['"] | [^\s;,'"]++ (?=\s*+[;']) )"""),
    # Comments say "identified by" too, so a word without quotes needs more of a statement around it.
    Form("identified", r"""\b (?:user|role|to|exists) \s++ \S{1,200}+ \s++ identified \s++ by \s++
         (?! random\s | values\s | password\s++' ) ( [^\s;,'"]++ )"""),
    Form("identified", rf"identified \s++ by \s++ \S{{1,200}}+ \s++ replace \s++ {_VALUE}"),
    Form("password", r"set \s++ password \s++ for \s++ [^\s=]{1,200}+ \s*+ = \s*+ (')"),
    Form("password(", r"\b (?:old_)? password\( \s*+ (')"),
    Form("openrowset", r"""openrowset \s*+ \( [^;,]{1,100}+ , [^;\n]{1,300}+ \s*+ ;
         \s*+ n?'++[^';]{0,200}+'++ \s*+ ; \s*+ (n?')"""),
    Form("read= write= alter=", r"""(?<![\w.]) (?:read|write|alter) = (?! \d{1,3}\b | true\b | false\b )
         ( ['"] | &?\w++ )"""),
    Form("pragma attach", r"""(?: pragma \s++ (?:re|hex)?key \s*+ = | attach \s [^;]{1,300}? \s key ) \s*+ (['"])"""),
    Form("using=", rf"user \s*+ = \s*+ \S{{1,100}}+ \s++ using= {_VALUE}"),
    Form("password pwd secret", r"""(?<!\w)(?<!then\ )(?<!else\ ) (') [^'\n]{1,200}+ ' \s++ as \s++
         (?:password|pwd|secret) \b"""),
    Form("bearer", rf"bearer \  {_JOINED}"),
    Form("key_id", r"\b key_id \s++ (')"),
    # Cosmos DB's connection string calls its secret just Key.
    Form("account= endpoint=", r"""['"] (?: [^'"\n]{0,300}? ; )? \ *+ (?:account|endpoint) = [^'"\n]{0,300}? ;
         \ *+ key = ( [^\s;'"]++ )"""),
    Form("account= endpoint=", r"""(?<=['";]) key = ( [^\s;'"]++ ) (?= [^\s'"]{0,300}? ; (?:account|endpoint) = )"""),
    # A list of arguments in YAML, which needs no quotes.
    Form("--", r"""-- [\w-]{0,30}? (?: password | passwd | secret | token | api-key )
         (?: ['"]? [ \t]*+ \r?\n [ \t]*+ -\ + | ,\ *+ (?= [^\s,\]]++ (?: \ *+ \] | ,\ *+ - ) ) )
         (?! ['"]?-- ) ( ['"] | [^\s,\]]++ )"""),
    Form("pwencode", r"""pwencode \s [^;]{0,200}? \b in \s*+ = \s*+ (['"])"""),
    Form("{sas", r"\{ sas (?: \d{3} | enc ) \} ( [\w+/=-]++ )"),
    Form("securestring", r"""securestring" \s*+ , \s*+ "value" \s*+ : \s*+ (")"""),
    # A parameter of Power Query in model.bim, where its value stands apart from its name.
    Form("isparameterquery", r""""name" \s*+ : \s*+ " [^"\n]{0,60}?
         (?: passw(?:or)?d | pwd | secret | token | credential | (?:api|access|account|subscription) [ _-]? key )
         [^"\n]{0,30}+ " [^{}]{0,400}? "expression" \s*+ : \s*+ \[? \s*+ " \\" ( (?: [^"\\\n] | \\\\ )++ )"""),
    # The same in TMDL and in M, where a name with spaces is in quotes.
    Form("key", r"""(?: expression \ ++ ' | \#" ) [^'"\n]{0,60}? (?:api|access|account|subscription) \  key ['"]
         \s*+ = \s*+ (")"""),
    # Power Query encodes the user and the password for basic authentication.
    Form("text.tobinary", r"""basic \ " \s*+ & \s*+ binary\.totext \( \s*+ text\.tobinary \( \s*+ (")"""),
    Form("securestring", r"""convertto-securestring \s++ (?: -string \s++ )? (['"])"""),
    Form("auth", r"""auth \s*+ = \s*+ [(\[] [^,()\n]{1,100}+ , \s*+ (['"])"""),
)  # fmt: skip

_SHAPES = (
    # A key that was cut short has no last line.
    Form("private", r"-----begin [ a-z]{0,30} private\ key [ a-z]{0,10} ----- ( (?: [\w\s+/=\\:,] | -(?!----) )++ )"),
    Form("akia asia", r"\b ( A[KS]IA [A-Z0-9]{16} ) \b", True),
    Form("aiza ya29.", r"\b ( AIza [\w-]{35} | ya29\. [\w.-]{20,}+ )", True),
    Form("eyj", r"(?<![\w-]) ( eyJ [\w-]{8,}+ \. [\w-]{8,}+ \. [\w-]*+ )", True),
    Form("ghp_ gho_ ghs_ ghu_ ghr_ github_pat_", r"\b ( gh[posur]_ [a-z0-9]{20,}+ | github_pat_ \w{20,}+ )"),
    Form("glpat- xox dapi", r"\b ( glpat- [\w-]{20,}+ | xox[abeprs]- [\w-]{10,}+ | dapi [a-h0-9]{32} (?:-\d)? )"),
    Form("_live_ sk_test_", r"\b ( [sr]k_ (?:live|test) _ [a-z0-9]{10,}+ )"),
    Form("sk-", r"(?<![\w-]) ( sk- (?: (?:ant|proj)- [\w-]{20,}+ | [a-z0-9]{32,}+ ) )"),
    Form("npm_ hf_ pypi-", r"\b ( (?:npm|hf)_ [a-z0-9]{34,}+ | pypi-age [\w-]{50,}+ )"),
    Form("sg. hvs.", r"\b ( SG\. [\w-]{22} \. [\w-]{43} | hvs\. [\w-]{24,}+ )", True),
    Form("q~", r"(?<![\w~.]) ( [\w~.]{3} \d Q~ [\w~.-]{31,34} )", True),
    Form("hooks.slack.com", r"hooks\.slack\.com / \w++ / ( [\w/]{20,}+ )"),
)

_URLS = (
    Form("://", USER_AND_PASSWORD),
    Form("://", rf""":// [^\s/:@'"]{{1,200}}+ : {_JOINED} (?= [^\n]{{1,200}}? ['"]@ )"""),
    # Here the user is itself a key or a token.
    Form("://", r"""(?: s3[an]? | gs | oss ) :// ( [^\s/:@'"]{1,200}+ ) : [^\s'"@]{1,500}+ @"""),
    Form(
        "://", r"""https? :// ( [^\s/:?\#@'"]{1,500}+ ) (?: : | :x-oauth-basic )? @ (?! [\w.-]++ : [^/@]{1,200}+ @ )"""
    ),
    Form("sig= signature=", r"""(?<![^?&;'"]) (?:[\w-]{1,10}-)? sig(?:nature)? = ( &\w++(?!=) | [^\s&;'"<\\]++ )"""),
)

ALL_FORMS = (*COMMANDS, *_STATEMENTS, *_SHAPES, *_URLS)


def find_forms(scan: Scan, forms: tuple[Form, ...] = ALL_FORMS) -> None:
    """Mark every credential that has one of these forms."""
    for form in forms:
        if any(hint in scan.lowered for hint in form.hints.split()):
            _find(scan, form)


def find_listed_commands(scan: Scan) -> None:
    """`["sqlcmd", "-P", "x"]` is searched as the command that it makes, with the same offsets."""
    if _LISTED_OPTION.search(scan.text):
        spelt_out = Scan(_BETWEEN_ARGUMENTS.sub(lambda between: " " * len(between[0]), scan.text))
        find_forms(spelt_out, COMMANDS)
        scan.hidden += spelt_out.hidden
        scan.leads += spelt_out.leads


def _find(scan: Scan, form: Form) -> None:
    pattern = re.compile(form.pattern, re.VERBOSE | re.MULTILINE)
    text, position = scan.text if form.keeps_case else scan.lowered, 0
    while match := pattern.search(text, position):
        start, end = match.span(1)
        if match.lastgroup == "joined":
            position = scan.expression(start)
            continue
        quoted = literal_at(scan.text, start)
        if quoted:
            start, end = quoted.start, quoted.end
        scan.value(start, end)
        position = max(end, match.end())
