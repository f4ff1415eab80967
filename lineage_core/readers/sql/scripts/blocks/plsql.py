"""The blocks of PL/pgSQL, PL/SQL, MySQL, BigQuery and Snowflake, which differ in little but their words."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import AbstractContextManager

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.scripts.blocks import routines
from lineage_core.readers.sql.scripts.blocks.control_flow import GuardedBranches, GuardedHandlers
from lineage_core.readers.sql.scripts.blocks.reader import TRANSACTION, BlockReader
from lineage_core.readers.sql.scripts.gaps.foreign_routines import report_foreign_routine
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.statements import calls, declarations, owners
from lineage_core.readers.sql.scripts.statements.synonyms import note_instead_of
from lineage_core.readers.sql.scripts.text.masks import TEXT, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText, joined
from lineage_core.readers.sql.scripts.values import assignments, cursors, returns, shared_variables

_SQL_PLUS = form(
    r"(?:SET(?! (?:TRANSACTION|ROLE|CONSTRAINT))|SHOW|EXIT|QUIT|CONN(?:ECT)?|COL(?:UMN)?|VAR(?:IABLE)?|EXEC|PAUSE)\b"
)
_LANGUAGE = form(rf"\bLANGUAGE (?P<language>\w+|{TEXT})")
_STRING = lazy_regex(TEXT)
_JAVA_CLASS = lazy_regex(r"[\w$]+(?:\.[\w$]+)*")
_COMPILED_ELSEWHERE = form(r"\b(?:HANDLER~=|EXTERNAL NAME\b|WRAPPED\b|LANGUAGE (?!SQL\b))")
_HANDLER = form(r"DECLARE \w+ HANDLER FOR(?:~,?~(?:SQLSTATE(?: VALUE)? '_*'|NOT FOUND|SQL\w+|\d+))*")
_STATEMENT = form(r"[\s(]*(?:SELECT|WITH|INSERT|UPDATE|DELETE|MERGE|CREATE|DROP|TRUNCATE|CALL|RETURN|EXECUTE)\b(?!\()")
_LAMBDA = form(r"(?:ON CLUSTER \S+ )?AS~(?:\((?P<several>[^()]*)\)|(?P<one>\w+))~->")
_PLAIN_BODY = form(r"BEGIN ATOMIC\b")
_NEXT_OVERLOAD = r",(?=\s*\(\s*\)\s*AS\b)"
_BEFORE_FORMULA = form(r"AS(?: TABLE)?\b")
_ATOMIC = form(r"(?:NOT )?ATOMIC\b")
_EACH_ROW = form(r"[^;]*?\bFOR EACH ROW\b(?: (?:FOLLOWS|PRECEDES) \S+)?")
_COMPOUND = form(r"COMPOUND TRIGGER\b")
_TIMING_POINT = form(r"(?:BEFORE|AFTER|INSTEAD OF) (?:EACH ROW|STATEMENT) IS\b")
_FOR = form(r"FOR(?:EACH)? (?P<targets>.*?) (?:IN|AS)\b(?: ARRAY\b| REVERSE\b)?")
_CURSOR_CALL = form(r"<name>~(?:\((?P<arguments>~)\))?")
_LABEL_AFTER_END = form(r"\w+~;")
_ROUTINE_END = form(r"END\b(?: (?!BEGIN\b|CREATE\b)<name>(?=~;))?")

_BODY_WORDS = frozenset({"AS", "BEGIN", "DECLARE", "DO", "INSERT", "UPDATE", "DELETE", "SELECT", "CALL", "RETURN"})
_DML = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE", "EXECUTE"})


class PlSqlReader(BlockReader):
    """Reads `DECLARE ... BEGIN ... EXCEPTION ... END`, `IF ... END IF`, CASE, loops, routines and packages."""

    def __init__(self, script: Script, code: SqlText) -> None:
        super().__init__(script, code)
        self._postponed: list[tuple[SqlText, Callable[[], None]]] | None = None
        """The handlers that the current block has declared, each with a function that reads it."""
        self._in_handler = False

    def structure(self, word: str) -> bool:
        """Read the block, branch, loop or handler that starts with this word, if one does."""
        scanner, script = self.scanner, self.script
        dialect, is_outside = script.dialect, not script.context.procedural
        if is_outside and dialect.line_commands and scanner.looks_at(_SQL_PLUS):
            self.read_single(scanner.line().split(";")[0])
        elif is_outside and dialect.routines_without_create and (heading := scanner.match(routines.WITHOUT_CREATE)):
            self.routine(heading)
        elif handler := scanner.match(_HANDLER):
            self._handler(scanner.code.group(handler))
        elif (word == "BEGIN" and not scanner.looks_at(TRANSACTION)) or (word == "DECLARE" and self._has_sections()):
            with script.within(procedural=True):
                self._block()
        elif word in _STRUCTURES:
            _STRUCTURES[word](self)
        else:
            return False
        return True

    def _has_sections(self) -> bool:
        """Whether DECLARE opens a section of declarations here, and is not one statement."""
        where = self.script.dialect.declare_sections
        return where == "anywhere" or (where == "in routines" and self.script.context.procedural)

    def _handler(self, heading: SqlText) -> None:
        """Read MySQL's DECLARE HANDLER, which stands at the start of its block but runs later.

        If it puts data in a variable, the block may use that, so it stays here. Otherwise it is taken back, and read
        again after the block.
        """
        script, trail = self.script, self.script.session.variables.trail
        rewind, trail_start, read_body = script.checkpoint(), len(trail), self.from_here(self._handler_body)
        branches = GuardedBranches(script)
        with branches.branch(heading):
            read_body()
        branches.close(exhaustive=False)
        sets_data = any(value.holders for _, value in trail[trail_start:])
        if self._postponed is not None and not self._in_handler and not sets_data:
            rewind()
            self._postponed.append((heading, read_body))

    def _handler_body(self) -> None:
        outer, self._in_handler = self._in_handler, True
        self.statement()
        self._in_handler = outer

    def _block(self, *, declares: bool = False) -> None:
        """Read a block through its END. `declares` says that it starts with declarations, without the word DECLARE."""
        script, line = self.script, self.scanner.code.mapped.span(self.scanner.at, self.scanner.at + 1).start_line
        read = self.from_here(lambda: self._sections(declares=declares))
        if script.dialect.packages:
            shared_variables.read_block(script, line, read)
        else:
            read()
        self.scanner.match(_ROUTINE_END)

    def _sections(self, *, declares: bool) -> None:
        """Read a block's declarations, its statements and its error handlers."""
        scanner, script, variables = self.scanner, self.script, self.script.session.variables
        outer, self._postponed = self._postponed, []
        with variables.block():
            if declares or scanner.peek() == "DECLARE":
                self._declarations()
            handlers, start = GuardedHandlers(script), len(variables.trail)
            if scanner.accept("BEGIN"):
                scanner.match(_ATOMIC)
                self.statements("END", "EXCEPTION")
            if scanner.peek() == "EXCEPTION":
                handlers.start(scanner.take())
                self._cases(handlers)
            elif self._postponed:
                self._declared_handlers(handlers, self._postponed)
            if script.shared_scopes and script.shared_scopes[-1].members:
                shared_variables.publish_block(script, self.since(scanner.at - 1), start)
        self._postponed = outer

    def _declared_handlers(self, handlers: GuardedHandlers, declared: list[tuple[SqlText, Callable[[], None]]]) -> None:
        """Go back to read the handlers that `_handler` postponed, and then return to the end of the block."""
        back = self.from_here(lambda: None)
        handlers.start(declared[0][0])
        for heading, read in declared:
            with handlers.branch(heading):
                read()
        handlers.close()
        back()

    def _declarations(self) -> None:
        scanner = self.scanner
        while scanner.peek() not in ("", "BEGIN", "END") and not scanner.looks_at(_TIMING_POINT):
            if scanner.accept(";", "DECLARE"):
                continue
            if self.script.dialect.packages and (member := scanner.match(routines.MEMBER)):
                self.routine(member)
                shared_variables.record_member(
                    self.script, scanner.code.group(member, "name"), self.since(member.start())
                )
            else:
                self._declaration(scanner.statement())

    def _declaration(self, item: SqlText) -> None:
        self.read_single(item, lambda: declarations.declaration(self.script, item, item))

    def _if(self) -> None:
        self._arms(GuardedBranches(self.script), "IF", ("ELSIF", "ELSEIF", "ELSE"))
        self._end("IF")

    def _case(self) -> None:
        self.scanner.take()
        self._cases(GuardedBranches(self.script, self.scanner.until({"WHEN"})))
        self._end("CASE")

    def _cases(self, branches: GuardedBranches) -> None:
        """Read the WHENs of a CASE, or of an exception section."""
        self._arms(branches, "WHEN", ("WHEN", "ELSE"))

    def _arms(self, branches: GuardedBranches, first_word: str, later_words: tuple[str, ...]) -> None:
        """Read arms of the form `word condition THEN statements`, and any ELSE."""
        scanner, exhaustive = self.scanner, False
        while scanner.peek() in (first_word, *later_words):
            start = scanner.at
            exhaustive = scanner.take().mask == "ELSE"
            condition = None if exhaustive else scanner.until({"THEN"})
            with branches.branch(self.since(start), condition):
                scanner.accept("THEN")
                self.statements("END", *later_words)
        branches.close(exhaustive=exhaustive)

    def _end(self, *words: str) -> None:
        """Pass over END, one of these words, and any label."""
        if self.scanner.accept("END"):
            self.scanner.accept(*words)
            if self.scanner.looks_at(_LABEL_AFTER_END):
                self.scanner.take()

    def _loop(self) -> None:
        scanner, script, start = self.scanner, self.script, self.scanner.at
        word = scanner.take().mask
        rest = None if word in ("LOOP", "REPEAT") else scanner.until({"LOOP", "DO"})
        heading = self.since(start)
        with script.session.variables.block():
            if word.startswith("FOR"):
                self.read_single(heading, lambda: self._for(heading))
            scanner.accept("LOOP", "DO")
            self.loop(heading, lambda: self.statements("END", "UNTIL"), rest if word == "WHILE" else None)
        if scanner.accept("UNTIL"):
            condition = scanner.until({"END"})
            assignments.read_expression(script, condition, condition, "condition")
        self._end("LOOP", "WHILE", "FOR", "REPEAT")

    def _for(self, heading: SqlText) -> None:
        """Give a loop's variables their values: from a query, a range of numbers, a cursor or an array."""
        script = self.script
        found = _FOR.match(heading.flat)
        if found is None:
            return
        targets, source = heading.group(found, "targets").split(), heading.cut(found.end())
        is_plain_for = heading.mask.startswith("FOR ")  # FOREACH never declares its variable.
        cursor = _CURSOR_CALL.fullmatch(source.flat)
        counts = ".." in source.flat or re.search(r"\bTO\b", source.flat)
        if is_plain_for and (counts or cursor or not script.dialect.loops_fill_outer_variables):
            for target in targets:
                script.session.variables.introduce(target.text)
        if len(targets) > 1 and assignments.is_query(source):
            assignments.select_into(script, heading, source, targets, kind="cursor")
        elif assignments.is_query(source) or source.mask.startswith("EXECUTE"):
            cursors.open_for(script, heading, targets[0], source)
        elif counts:
            script.session.variables.declare(targets[0].text)
        elif cursor and is_plain_for:
            cursors.open_declared(script, source, cursor)
            assignments.fetch(script, heading, source.group(cursor, "name"), targets, record=True)
        else:
            assignments.assign(script, heading, targets[0], source)

    def _for_all(self) -> None:
        """Pass over the heading of `FORALL i IN 1..n`. The change after it is read as the next statement."""
        self.scanner.take()
        self.script.session.variables.declare(self.scanner.take().text)
        self.scanner.until(_DML)

    def _do(self) -> None:
        """`DO $$ ... $$`, which is a routine with no name."""
        statement = self.scanner.statement()
        script, name = self.script, f"do{statement.span.start_line}"
        with owners.anonymous_block(script), script.session.routine(name), script.within(procedural=True):
            self._quoted_body(statement, "DO", "plpgsql")

    def routine(self, match: re.Match[str]) -> None:
        """Read a procedure, function, package, trigger or rule, from its parameters on."""
        scanner, script, kind = self.scanner, self.script, match["kind"]
        name, parameters = scanner.code.group(match, "name"), scanner.bracketed()
        if kind == "FUNCTION" and (arrow := scanner.match(_LAMBDA)):
            parameters = scanner.code.group(arrow, "one" if arrow["one"] else "several")
            self._formula(name, parameters, scanner.statement())
            return
        if kind == "MACRO" and self._overloads(name, parameters):
            return
        fires_on = scanner.match(routines.FIRES_ON) if kind in ("TRIGGER", "RULE") else None
        tables = [scanner.code.group(fires_on, "table")] if fires_on else []
        start = scanner.at
        self._pass_heading(is_trigger=bool(tables))
        heading = self.since(start)
        if kind == "MACRO" and heading and scanner.peek() in ("", ";"):
            self._formula(name, parameters, heading)  # Hive's has no AS.
            return
        declares = script.dialect.body_follows_is and not tables
        if tables:
            note_instead_of(script, tables[0], self.since(match.start()), scanner)
        has_body = scanner.peek() not in ("", ";") or bool(_COMPILED_ELSEWHERE.search(heading.flat))
        with routines.routine(script, name, kind, parameters, heading, has_body=has_body):
            if re.search(r"\bRETURNS\s+\"?TRIGGER\b", heading.mask):
                tables = [] if script.is_migration else routines.tables_firing(self.whole, name)
                routines.take_trigger_rows(script, heading, gives_back=not tables)
            for table in tables:
                routines.fires_on(script, table, heading)
            if scanner.match(_COMPOUND):
                self._timing_points()
            else:
                with script.within(under=routines.firing_condition(script, heading, kind)):
                    if fires_on:
                        calls.call_trigger_function(script, self.since(match.start()), tables[0], self.whole)
                    self._body(kind, start, declares=declares)

    def _overloads(self, name: SqlText, parameters: SqlText) -> bool:
        """Read the rest of `CREATE MACRO m (a) AS a, (a, b) AS a + b`, if the macro has several definitions."""
        back = self.from_here(lambda: None)
        first, *others = self.scanner.statement().split(_NEXT_OVERLOAD) or [name]
        if not others:
            back()
            return False
        for listed, definition in [(parameters, first), *map(_overload_parts, others)]:
            keywords = _BEFORE_FORMULA.match(definition.mask)
            # Each needs a place of its own, by which linking tells their bodies apart.
            own_name = definition.cut(0, 1).standing_for(name.text)
            self._formula(own_name, listed, definition.cut(keywords.end() if keywords else 0))
        return True

    def _formula(self, name: SqlText, parameters: SqlText, value: SqlText) -> None:
        """Read a function that is one expression, with no heading."""
        with routines.routine(self.script, name, "MACRO", parameters, value.cut(0, 0)):
            self.read_single(value, lambda: returns.read_return(self.script, value, value))

    def _pass_heading(self, *, is_trigger: bool) -> None:
        """Move to where a routine's body starts."""
        scanner, dialect = self.scanner, self.script.dialect
        if not is_trigger:
            stops = {"AS", "IS"} if dialect.body_follows_is else _BODY_WORDS
            # The AS of `EXECUTE AS OWNER` does not start the body.
            while scanner.until(stops).mask.endswith("EXECUTE") and scanner.accept("AS"):
                continue
        elif dialect.bare_trigger_bodies:
            scanner.match(_EACH_ROW)
        else:
            scanner.until({"BEGIN", "DECLARE", "DO", "COMPOUND"})

    def _timing_points(self) -> None:
        """A compound trigger has declarations, and then a block for each moment at which it fires."""
        scanner = self.scanner
        self._declarations()
        while scanner.match(_TIMING_POINT):
            self._block(declares=True)
            scanner.statement()
            scanner.accept(";")
        scanner.match(_ROUTINE_END)

    def _body(self, kind: str, start: int, *, declares: bool) -> None:
        """Read a routine's body, which may be missing, quoted, compiled elsewhere, a block, a value or a statement."""
        scanner = self.scanner
        if scanner.peek() in ("", ";"):
            heading = self.since(start)
            if kind.startswith("PROC") and _COMPILED_ELSEWHERE.search(heading.flat):
                self._foreign(heading, kind, "another language", None)
            else:
                routines.leave_unread(self.script)
            return
        introduced = scanner.accept("AS", "IS", "DO")
        while scanner.accept("ALSO", "INSTEAD", "NOTHING"):
            continue
        if scanner.looks_at(_STRING):
            scanner.statement()
            owners.own_search_path(self.script, self.since(start))
            self._quoted_body(self.since(start), kind, "sql")
        elif scanner.accept("LANGUAGE", "EXTERNAL", "WRAPPED"):
            self._foreign(scanner.statement(), kind, "another language", None)
        elif scanner.looks_at(_PLAIN_BODY) and self.script.dialect.columns_hide_sql_parameters:
            with self._plain_sql():
                self.statement()
        elif declares:
            self._block(declares=True)
        elif kind == "MACRO" and scanner.opens_statements():
            scanner.accept("(")
            self.statements(")")
            scanner.accept(")")
        elif introduced and kind in ("FUNCTION", "MACRO") and scanner.peek() not in ("BEGIN", "DECLARE"):
            scanner.accept("TABLE")
            value = scanner.statement()
            self.read_single(value, lambda: returns.read_return(self.script, value, value))
        else:
            self.statement()

    def _plain_sql(self) -> AbstractContextManager[None]:
        """Read inside this a body that is only SQL statements. In a function, a query among them is the result."""
        script = self.script
        script.session.variables.hidden_by_columns = script.dialect.columns_hide_sql_parameters
        if script.context.function and script.context.definition:
            script.context.definition.result_variables = ()
        return script.within(procedural=False, queries_return=script.context.function is not None)

    def _foreign(self, statement: SqlText, kind: str, language: str, body: str | None) -> None:
        report_foreign_routine(self.script, statement, kind, language, body)
        routines.leave_unread(self.script)

    def _quoted_body(self, statement: SqlText, kind: str, default: str) -> None:
        """Read a body that is a string, as in `AS $$ ... $$`. It is in the `default` language unless it names one."""
        named = _LANGUAGE.search(statement.flat)
        language = statement.group(named, "language").value().lower() if named else default
        literals = [statement.group(match) for match in _STRING.finditer(statement.flat)]
        body = max(literals, key=lambda literal: len(literal.text), default=None)
        if body is None or language in ("c", "internal"):
            routines.leave_unread(self.script)
            return
        # Hive and Spark name the Java class of a function, which can only compute a value.
        if not named and kind == "FUNCTION" and _JAVA_CLASS.fullmatch(literals[0].value()):
            self.read_single(statement, lambda: routines.leave_unread(self.script))
            return
        if language not in ("sql", "plpgsql"):
            self._foreign(statement, kind, language, " ".join(literal.value() for literal in literals))
            return
        code = joined(body.string())
        is_block = language == "plpgsql" or re.match(r"\s*(?:DECLARE|BEGIN)\b", code.mask)
        if not is_block and self.script.dialect.expression_bodies and not _STATEMENT.match(code.mask):
            code = code.prefixed("SELECT ")
        with self.script.within(procedural=True, queries_return=False) if is_block else self._plain_sql():
            self.script.read(code)


def _overload_parts(overload: SqlText) -> tuple[SqlText, SqlText]:
    """The parameters of `(a, b) AS a + b`, and the rest."""
    end = overload.flat.index(")")
    return overload.cut(1, end), overload.cut(end + 1)


_STRUCTURES = {
    "IF": PlSqlReader._if,
    "CASE": PlSqlReader._case,
    "FORALL": PlSqlReader._for_all,
    "DO": PlSqlReader._do,
    **dict.fromkeys(("LOOP", "WHILE", "FOR", "FOREACH", "REPEAT"), PlSqlReader._loop),
}
