"""The traits in which SQL dialects differ.

To add one, declare it in its section below, with a sentence and an indented line of SQL. Name the behaviour, not the
vendor. Its default is what we assume of an engine that we know nothing about. Then set it in `table` for the dialects
that differ.
"""

from __future__ import annotations

from typing import Literal

import msgspec


# A dialect is compared and hashed by identity, which keeps it cheap as the key of a cache.
class Dialect(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    """The rules by which one engine reads SQL."""

    name: str
    """What `--dialect` calls it."""
    family: str
    """The dialect whose rules it starts from, or its own name. It only chooses the reader of a script's blocks."""
    parser: str
    """The name of the sqlglot dialect that parses it."""

    # Quotes and comments

    backslash_escapes: bool = False
    r"""A backslash escapes the next character of a string.

        SELECT 'it\'s'
    """
    double_quoted_strings: bool = False
    """Double quotes make a string, not a name.

        SELECT * FROM t WHERE status = "open"
    """
    dollar_quotes: bool = True
    """Dollar signs can quote a string.

        SELECT $tag$it's$tag$
    """
    special_strings: str = ""
    """A pattern for the dialect's other kinds of string. It matches from the opening quote, not from a prefix.

        SELECT q'[it's]' FROM dual
    """
    bracketed_names: bool = False
    """Square brackets quote a name.

        SELECT [order date] FROM t
    """
    quotes_span_dots: bool = False
    """One pair of quotes can hold several parts of a name.

        SELECT * FROM `project.dataset.orders`
    """
    quotes_span_schema: bool = False
    """One pair of quotes can hold a table's schema and name, though a column's name may have a dot in it.

        CREATE TABLE `sales.orders` (`net.eur` INT)
    """
    quotes_needless_in: Literal["lower", "upper"] | None = None
    """The letter case in which a name means the same with and without double quotes. None stands for any case.

        SELECT "id", id FROM t  -- one column twice, if this is "lower"
    """
    letter_case: Literal["", "lower", "upper", "kept"] = ""
    """What becomes of a name's letter case: it is ignored, kept, or changed to one case unless the name is in quotes.

        SELECT "Amt", amt FROM t  -- two columns, unless this is ""
    """
    table_case: Literal["kept", "platform"] | None = None
    """Where the names of tables differ from `letter_case`. With "platform", some servers keep it and some ignore it.

        SELECT * FROM Orders JOIN orders USING (id)
    """
    quoted_case_setting: str = ""
    """The setting, in lower case, that reverses whether quotes keep a name's letter case.

        SET enable_case_sensitive_identifier TO true
    """
    caseless_schemas: bool = False
    """A schema can be made to ignore the letter case of its own name and its tables' names.

        CREATE SCHEMA sales OPTIONS (is_case_insensitive = true)
    """
    roles_have_schemas: bool = False
    """The usual search path starts with the schema that has the current role's name, if there is one.

        SET ROLE etl; SELECT * FROM t  -- etl.t
    """
    nested_comments: bool = True
    """A block comment can hold another.

        /* outer /* inner */ still a comment */
    """
    hash_comments: bool = False
    """`#` starts a comment.

        SELECT 1  # a comment
    """
    slash_comments: bool = False
    """`//` starts a comment.

        SELECT 1  // a comment
    """
    versioned_comments: bool = False
    """A comment that starts with `!` and a version holds code that runs.

        /*!50001 CREATE VIEW v AS SELECT 1 */
    """

    # The client program that sends a script to the engine

    batch_separator: Literal["GO", "/"] | None = None
    """A line with only this on it ends a batch.

        GO
    """
    delimiter_command: bool = False
    """A script can choose another terminator than the semicolon.

        DELIMITER //
    """
    client_commands: str = ""
    """A pattern for the start of a line that the client runs itself. Backslash commands and includes need none.

        :setvar schema sales
    """
    client_variables: str = ""
    """A pattern for the places where the client puts in a variable's value. Common forms such as `${x}` need none.

        SELECT * FROM &schema..orders
    """
    set_fills_placeholders: bool = False
    """A setting's text takes the place of the placeholder of its name, quotes and all.

        SET day = '2026-01-01'; SELECT * FROM t WHERE day = ${day}
    """
    line_commands: bool = False
    """Outside a block, the client's own statements end with their line and need no semicolon.

        SET SERVEROUTPUT ON
    """
    backquotes_run_shell: bool = True
    r"""Backquotes in the value of a client's variable run a shell command, and do not quote a name.

        \set today `date +%F`
    """
    logon_files: bool = False
    """Scripts include their credentials from a file that is not checked in, so its absence is no gap.

        .RUN FILE = logon.txt
    """

    # Names of tables

    default_schema: str = "default"
    """The schema that is current after a switch to another database, and that `sales..orders` leaves out.

        USE DATABASE sales  -- `orders` now means sales.public.orders, if this is "public"
    """
    starts_in_default_schema: bool = False
    """A session that sets no schema is in the default one, so a script may spell one table with and without it.

        CREATE TABLE orders (id INT); INSERT INTO public.orders SELECT id + 1 FROM orders
    """
    default_schema_is_fallback: bool = False
    """A short name that the current schema lacks is looked for in the default schema.

        CREATE PROCEDURE sales.load AS SELECT * FROM orders  -- dbo.orders, if there is no sales.orders
    """
    own_schema_first: tuple[Literal["view", "function", "procedure", "trigger"], ...] = ()
    """The kinds of object in whose code a short name is looked for in the object's schema, whatever the session's is.

        CREATE VIEW sales.v AS SELECT * FROM orders  -- sales.orders
    """
    own_schema_only: bool = False
    """Such a name is looked for nowhere else.

        CREATE VIEW sales.v AS SELECT * FROM orders  -- fails if there is no sales.orders
    """
    strings_run_apart: bool = False
    """An executed string is a batch of its own. It ignores its routine's schema, and what it sets ends with it.

        EXEC ('USE archive; DELETE FROM orders')
    """
    creating_switches: bool = False
    """A new database or schema becomes the current one.

        CREATE SCHEMA sales  -- `orders` now means sales.orders
    """
    users_are_schemas: bool = False
    """A session starts in the schema that is named after its user.

        CONNECT sales/secret  -- `orders` now means sales.orders
    """
    routines_use_callers_path: bool = False
    """A routine with no search path of its own looks for short names along its caller's.

        SET search_path = archive; CALL load_orders();
    """
    rollback_undoes: tuple[Literal["settings", "tables"], ...] = ()
    """What else a ROLLBACK takes back besides rows: the search path, or the making and dropping of temporary tables.

        BEGIN; SET search_path = archive; ROLLBACK;
    """
    databases_hold_schemas: bool = False
    """A database is a level above a schema, and USE switches to one. Elsewhere the two words mean the same.

        USE sales
    """
    libref_database_is_schema: bool = False
    """The database that a SAS libref names is the qualifier of its tables, as a schema is elsewhere.

        libname td teradata database=sales;
    """
    libref_opens_users_schema: bool = False
    """A SAS libref that names no schema is in that of its user.

        libname ora oracle user=scott;
    """
    hash_temporaries: bool = False
    """A name that starts with one `#` is a temporary table, which the routines that its maker calls can also see.

        SELECT * INTO #recent FROM orders
    """
    shared_hash_tables: bool = False
    """A name that starts with `##` is a table that all connections see, in whichever database they are.

        SELECT * INTO ##recent FROM orders
    """
    temporary_schemas: tuple[str, ...] = ()
    """The qualifiers, in lower case, under which a session finds its temporary tables.

        SELECT * FROM pg_temp.recent
    """
    temporaries_in_schemas: bool = False
    """A temporary table stands in an ordinary schema, and hides only the permanent namesake in that schema.

        CREATE TEMPORARY TABLE sales.orders (id INT)
    """
    views_become_temporary: bool = False
    """A view that reads a temporary table is temporary too.

        CREATE VIEW v AS SELECT * FROM pg_temp.recent
    """
    views_see_temporaries: bool = False
    """A view's names are looked up whenever it is read, so a temporary table that is made later hides its table.

        CREATE VIEW v AS FROM orders; CREATE TEMP TABLE orders (id INT); FROM v
    """
    lasting_views_skip_temporaries: bool = False
    """A view that is not temporary reads the permanent table, even where a temporary one has its name.

        CREATE TEMP TABLE orders (id INT); CREATE VIEW v AS SELECT id FROM orders  -- main.orders
    """
    ddl_commits: bool = False
    """A statement that defines something first commits the open transaction.

        INSERT INTO work VALUES (1); TRUNCATE TABLE log  -- empties `work` too, if a COMMIT would
    """
    commit_empties_temporaries: bool = False
    """A COMMIT empties a temporary table unless its definition says otherwise.

        CREATE VOLATILE TABLE work (id INT) ON COMMIT PRESERVE ROWS
    """
    identifier_clause: bool = False
    """A string can give a name, inside IDENTIFIER or TABLE.

        SELECT * FROM IDENTIFIER($source)
    """
    table_variables: bool = False
    """A name that starts with `@` can be a table, which belongs to the routine that declares it.

        INSERT INTO @recent SELECT * FROM orders
    """
    global_temporaries: bool = True
    """A global temporary table's definition outlives the script. Elsewhere GLOBAL means nothing.

        CREATE GLOBAL TEMPORARY TABLE work (id INT)
    """
    global_view_schema: str = ""
    """The schema in which a global temporary view is found, if it has one.

        CREATE GLOBAL TEMPORARY VIEW v AS SELECT 1; SELECT * FROM global_temp.v
    """
    partition_suffixes: bool = False
    """`$` and a number after a table's name pick one of its partitions.

        SELECT * FROM orders$20260101
    """
    wildcard_tables: bool = False
    """A name that ends in `*` stands for every table whose name starts that way.

        SELECT * FROM `logs.events_*`
    """
    paths_as_tables: bool = False
    """The path of a data file can stand where a table does.

        SELECT * FROM 'orders.parquet'
    """
    formats_as_schemas: bool = False
    """A file format and a path can stand where a schema and a table do.

        SELECT * FROM parquet.`/data/orders`
    """
    stages: bool = False
    """A name that starts with `@` is a stage, which is a named place for files.

        COPY INTO orders FROM @landing/orders.csv
    """
    implicit_recursion: bool = True
    """A CTE can read itself without the word RECURSIVE. Elsewhere its name then means a stored table.

        WITH n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n) SELECT * FROM n
    """
    implicit_joins: bool = False
    """Naming a column of a table that FROM does not list joins that table.

        SELECT customers.name FROM orders WHERE orders.customer = customers.id
    """
    tables_after_in: bool = False
    """A bare name after IN can be a table.

        SELECT * FROM orders WHERE customer IN blocked
    """

    # Names of columns

    lateral_aliases: bool = True
    """An item of a select list can use the alias of an earlier item.

        SELECT a + 1 AS b, b * 2 AS c FROM t
    """
    forward_aliases: bool = False
    """An item of a select list can use the alias of a later item.

        SELECT b * 2 AS c, a + 1 AS b FROM t
    """
    aliases_in_where: bool = True
    """WHERE can use the aliases of the select list.

        SELECT a + 1 AS b FROM t WHERE b > 0
    """
    aliases_first_in: tuple[Literal["select", "on", "where", "group by", "having", "qualify", "order by"], ...] = ()
    """The clauses in which an alias hides a column of the same name. For a bare sort key, see the next trait.

        SELECT sum(b) AS a FROM t GROUP BY c HAVING a > 10  -- t.a is not read, if this has "having"
    """
    bare_sort_keys_are_aliases: bool = True
    """An alias hides a column of the same name where that name is a whole key of ORDER BY.

        SELECT b AS a FROM t ORDER BY a  -- sorts by t.b, and otherwise by t.a
    """
    grouped_columns_first: bool = True
    """Even in those clauses a column comes first inside an aggregate, and in HAVING if it is grouped by.

        SELECT sum(b) AS a FROM t GROUP BY a HAVING a > 10  -- t.a
    """
    aliases_anywhere: bool = False
    """Any part of an expression can have an alias, and any part of a key of GROUP BY can use one.

        SELECT (a + 1 AS b) * 2, b FROM t
    """
    attribute_phrases: bool = False
    """Brackets after a value can give it a heading, a format, a name or a type.

        SELECT a (TITLE 'Total'), b * 100 (NAMED cents), c (CHAR(3)) FROM t
    """
    with_names_values: bool = False
    """WITH can name an expression as well as a query.

        WITH price * 2 AS doubled SELECT doubled FROM t
    """
    equals_aliases: bool = False
    """A string and `=` before an item of a select list give its name.

        SELECT 'total' = a + b FROM t
    """
    calls_name_columns: bool = False
    """A call with no alias is named after its function.

        SELECT count(*) FROM t  -- the column is `count`
    """
    windows_name_columns: bool = False
    """A call keeps its name when OVER or FILTER follows it.

        SELECT rank() OVER (ORDER BY a) FROM t  -- the column is `rank`
    """
    pseudo_columns: tuple[str, ...] = ()
    """Names, in lower case, that look like columns but that the engine supplies.

        SELECT rownum FROM t
    """
    numbered_columns: bool = False
    """`$1` is the first column of the source, and not a parameter.

        SELECT $1, $2 FROM @landing
    """
    column_patterns: bool = False
    """COLUMNS picks columns by a pattern.

        SELECT COLUMNS('^amount_') FROM t
    """
    patterns_fill_arguments: bool = False
    """Inside a call, COLUMNS gives it several arguments. Elsewhere the call is repeated for each column.

        SELECT plus(COLUMNS('^amount_')) FROM t
    """
    row_values: bool = False
    """A table's bare name can stand for its whole row.

        SELECT to_json(t) FROM t
    """
    bare_fields: bool = True
    """`a.b` can be the field `b` of the column `a`.

        SELECT address.city FROM customers
    """
    fields_match_by_name: bool = False
    """Structs that meet in a list or a CASE are matched by their fields' names. Elsewhere it is by position.

        SELECT [{'x': a, 'y': b}, {'y': c, 'x': d}] FROM t
    """
    colon_paths: bool = False
    """A colon leads into a JSON value, whose keys keep their letter case.

        SELECT payload:userId FROM events
    """
    dot_paths: bool = False
    """A dot leads into a JSON value, whose keys keep their letter case.

        SELECT e.payload.userId FROM events AS e
    """

    # Queries and functions

    using_keys_lead: bool = True
    """Under `*`, the keys of a USING or NATURAL join come first. Elsewhere they stay where the left table has them.

        SELECT * FROM a JOIN b USING (id)
    """
    strict_union_by_name: bool = False
    """A plain union by name needs the same columns on both sides. Elsewhere missing ones are filled with nulls.

        SELECT a, b FROM t UNION ALL BY NAME SELECT b, a FROM u
    """
    unpivot_values_first: bool = False
    """UNPIVOT puts the column of values before the column of names.

        SELECT * FROM t UNPIVOT (amount FOR quarter IN (q1, q2))  -- ..., amount, quarter
    """
    arrays_in_from: bool = False
    """FROM can unnest an array by naming it.

        SELECT i FROM orders AS o, o.items AS i
    """
    unnest_exposes_fields: bool = False
    """The fields of an array's elements can be named without the element.

        SELECT sku FROM orders AS o, o.items
    """
    unnest_spreads_rows: bool = False
    """In FROM, UNNEST gives a column for each field of an array's rows, and two for a map.

        SELECT sku FROM orders CROSS JOIN UNNEST(items)
    """
    unnest_spreads_structs: bool = False
    """In a select list, UNNEST of a struct gives a column for each field.

        SELECT unnest(address) FROM customers
    """
    alias_names_function_column: bool = True
    """The alias of a table function with one column also names that column.

        SELECT n FROM generate_series(1, 3) AS n
    """
    single_column_name: str = ""
    """The name of the column of a built-in table function that has only one, if it is always the same.

        SELECT value FROM STRING_SPLIT('a,b', ',')
    """
    explode_columns: tuple[str, ...] = ()
    """The columns that EXPLODE or FLATTEN gives when the query does not name them.

        SELECT f.value FROM t, LATERAL FLATTEN(input => t.items) AS f
    """
    expands_periods: bool = False
    """A query can give a row for each step of a period.

        SELECT id, BEGIN(day) FROM stays EXPAND ON duration AS day BY INTERVAL '1' DAY
    """
    series_makes_rows: bool = False
    """In a select list, `generate_series` gives a row for each number. Elsewhere it gives one array.

        SELECT generate_series(1, n) FROM t
    """
    lookup_functions: bool = False
    """Some functions read a dictionary or table that a string names.

        SELECT dictGet('regions', 'name', region_id) FROM t
    """
    storage_functions: bool = False
    """Functions in FROM are named after what they read: a file, a cluster's table, or a table of another server.

        SELECT * FROM remote('east:9000', sales.orders)
    """
    remote_dialects: tuple[str, ...] = ()
    """The dialects to try, in order and before its own, on a query that it sends to another server.

        SELECT * FROM EXTERNAL_QUERY('eu.shop', 'SELECT id::text FROM orders')
    """
    methods: bool = False
    """Values of some types have methods, so the name before a call can be a column and not a schema.

        SELECT doc.value('(/a)[1]', 'int') FROM t
    """
    chained_calls: bool = False
    """Any function can be called after a dot, on its first argument.

        SELECT name.trim().upper() FROM t
    """
    labelled_durations: bool = False
    """A unit of time can follow a number with no INTERVAL before it. Elsewhere that word is an alias.

        SELECT placed + 30 DAYS FROM orders
    """
    plus_concatenates: bool = False
    """Strings are joined with `+`, and not with `||`.

        SET @sql = 'SELECT * FROM ' + @table
    """
    format_fills_template: bool = True
    """FORMAT puts its other arguments into the first. Elsewhere it formats a number or a date.

        EXECUTE format('TRUNCATE %I', name)
    """

    # Statements that change rows

    target_repeats_in_from: bool = True
    """The target of UPDATE or DELETE can be one of the tables in its FROM. Elsewhere that is a second copy.

        UPDATE o SET total = 0 FROM orders AS o JOIN refunds AS r ON r.id = o.id
    """
    target_ignores_alias: bool = False
    """The target can be named by its table although FROM gives that table an alias.

        UPDATE orders SET total = 0 FROM orders AS o WHERE o.void = 1
    """
    updates_several_tables: bool = False
    """One UPDATE can set columns of any of the tables that it joins.

        UPDATE a JOIN b ON a.id = b.id SET a.x = 1, b.y = 2
    """
    returning_word: Literal["RETURNING", "OUTPUT"] = "RETURNING"
    """The word of the clause that gives back the changed rows.

        DELETE FROM orders OUTPUT deleted.id INTO archive
    """
    insert_skips_generated: bool = False
    """An INSERT with no list of columns passes over identity and computed columns.

        INSERT INTO t VALUES ('x')  -- t is (id INT IDENTITY, name TEXT)
    """
    select_into_keeps_identity: bool = False
    """A table that SELECT INTO makes from one other table inherits its identity column. IDENTITY() makes a new one.

        SELECT IDENTITY(INT, 1, 1) AS n, name INTO numbered FROM customers
    """
    insert_may_stop_short: bool = False
    """An INSERT with no list of columns may have fewer values than the table has columns, and fills the first ones.

        INSERT INTO t VALUES (1)  -- t is (a INT, b INT)
    """
    insert_skips_computed: bool = False
    """An INSERT with no list of columns passes over computed columns, but fills identity columns.

        INSERT INTO t VALUES (1, 2)  -- t is (a INT, doubled AS (a * 2), b INT)
    """
    copy_skips_computed: bool = False
    """A COPY with no list of columns passes over computed columns, in both directions.

        COPY t FROM 'rows.csv'
    """
    merge_stars_by_position: bool = False
    """A branch of MERGE that lists no columns fills them by position, unless it says BY NAME.

        MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *
    """

    # Definitions

    view_writes: Literal["never", "one table", "joins"] = "joins"
    """The views that pass a write on to a table without the help of a trigger.

        UPDATE order_details SET amount = 0  -- sets orders.amount, if this is "joins" and the view joins two tables
    """
    views_bind_stars: bool = True
    """A view is stored with each `*` spelt out, so it needs every column that a star covered.

        CREATE VIEW v AS SELECT id FROM (SELECT * FROM t) AS s  -- dropping any column of t fails, or breaks v
    """
    views_gain_columns: bool = False
    """A view's `*` is expanded whenever the view is read, so it covers columns that are added later.

        CREATE VIEW v AS SELECT * FROM t; ALTER TABLE t ADD COLUMN c INT; SELECT c FROM v
    """
    views_follow_renames: bool = False
    """A view stays with its tables and columns when they are renamed. Elsewhere it reads whatever has the name.

        CREATE VIEW v AS SELECT x FROM t; ALTER TABLE t RENAME TO t_old  -- v reads t_old
    """
    cascade_drops_views: bool = False
    """CASCADE also drops the views that rest on a table, a view or a column.

        CREATE VIEW v AS SELECT x FROM t; DROP TABLE t CASCADE  -- v is gone
    """
    create_as_table_copies_rows: bool = True
    """A table that is created AS another table gets its rows. Elsewhere it gets only the layout.

        CREATE TABLE copy AS orders
    """
    create_as_matches_by_name: bool = False
    """A query's columns fill the declared columns of the same name, and the others are added after them.

        CREATE TABLE t (id INT) AS SELECT name, id FROM u  -- t is (id, name)
    """
    partition_columns_last: bool = False
    """Partition columns move to the end of a table, unless it is stored as Delta or Iceberg.

        CREATE TABLE t PARTITIONED BY (day) AS SELECT day, id FROM u  -- t is (id, day)
    """
    default_table_format: str = ""
    """How a table is stored when its definition does not say, in lower case.

        CREATE TABLE t (id INT)  -- as if USING delta, if this is "delta"
    """
    evolution_setting: str = ""
    """The setting, in lower case, under which a MERGE or an INSERT adds the columns that its table lacks.

        SET spark.databricks.delta.schema.autoMerge.enabled = true
    """
    untyped_computed_columns: bool = False
    """A computed column is declared with only AS and its formula.

        CREATE TABLE t (a INT, doubled AS a * 2)
    """
    pipelines: bool = False
    """A view can belong to a pipeline, in which the schema LIVE stands for the pipeline's own.

        CREATE MATERIALIZED VIEW totals AS SELECT sum(net) AS net FROM LIVE.orders
    """
    exchange_goes_one_way: bool = False
    """EXCHANGE PARTITION only brings the other table's rows in. Elsewhere rows go both ways, by position.

        ALTER TABLE kept EXCHANGE PARTITION (day = '2026-01-01') WITH TABLE landing
    """
    computed_columns_hidden: bool = False
    """`*` and an INSERT with no list of columns pass over computed columns.

        CREATE TABLE t (a Int32, doubled Int32 MATERIALIZED a * 2)
    """
    defaults_read_columns: bool = False
    """A column's default can be computed from other columns of its row.

        CREATE TABLE t (a INT, b INT DEFAULT (a + 1))
    """
    shown_columns_move_last: bool = False
    """A hidden column that is made visible becomes the last one.

        ALTER TABLE t MODIFY (a VISIBLE)
    """
    bare_drop_names_column: bool = True
    """DROP with only a name after it drops a column. Elsewhere it drops a constraint.

        ALTER TABLE orders DROP note
    """
    rename_keeps_schema: bool = True
    """A new name with no schema stays in the old name's schema. Elsewhere it moves to the current one.

        ALTER TABLE sales.orders RENAME TO old_orders  -- sales.old_orders
    """
    drop_cascades: bool = True
    """CASCADE also drops the foreign keys that refer to a table. Elsewhere the word is accepted and does nothing.

        DROP TABLE customers CASCADE
    """
    inline_indexes: Literal["key", "index", "typed"] | None = None
    """How a table's definition declares an index: as `KEY i (a)`, `INDEX i CLUSTERED (a)` or `INDEX i a TYPE minmax`.

        CREATE TABLE t (a INT, KEY by_a (a))
    """
    defaults_are_constraints: bool = False
    """A default is a constraint, which can have a name and keeps its column from being dropped.

        ALTER TABLE t ADD CONSTRAINT zero DEFAULT 0 FOR amount
    """
    bare_checks: bool = False
    """The condition of a CHECK needs no brackets.

        CREATE TABLE t (a Int32, CONSTRAINT positive CHECK a > 0)
    """

    # Variables

    dollar_parameters: bool = False
    """The parameters that sqlglot finds are written with `$`, and not with `@`.

        SELECT * FROM t WHERE id = $1
    """
    session_variables: bool = False
    """A variable with `@` belongs to the session, so a routine sees and sets its caller's.

        SET @batch = 7; CALL load(); SELECT @rows_loaded
    """
    types_are_synonyms: bool = False
    """All whole numbers are one type, and so are all strings. So a routine for one replaces that for another.

        CREATE FUNCTION f(n INT) ...; CREATE OR REPLACE FUNCTION f(n NUMBER) ...
    """
    overloads: bool = False
    """Routines may share a name, so a statement that changes one tells it by the types of its parameters.

        DROP FUNCTION price(int, text)
    """
    columns_hide_variables: bool = False
    """A name that is both a column and a variable means the column.

        SELECT amount INTO total FROM orders  -- orders.amount, although a variable is called amount
    """
    variables_yield_in_values: bool = False
    """In a value, a bare name is resolved as a column first and as a variable only if no source has it.

        SELECT rate FROM orders  -- the variable is read only if orders has no column rate
    """
    select_into: Literal["table", "variables", "by context"] = "by context"
    """What SELECT ... INTO fills. "by context" means variables inside a routine or block, and a new table outside.

        SELECT max(id) INTO latest FROM orders
    """
    select_assigns: bool = False
    """`=` after a variable in a select list assigns to it. Elsewhere that takes `:=`.

        SELECT @latest = max(id) FROM orders
    """
    no_row_keeps_variables: bool = False
    """A query that finds no row leaves its variables as they were.

        SELECT @name = name FROM customers WHERE id = -1
    """
    compound_assignment: bool = False
    """An operator before `=` applies to the target's own value.

        UPDATE t SET total += 1
    """
    declares_several: bool = False
    """One DECLARE can list several variables, each with its own type.

        DECLARE @a INT = 1, @b DATE
    """
    sets_several: bool = False
    """One SET can list several assignments.

        SET @a = 1, @b = 2
    """
    set_makes_variables: bool = False
    """SET always assigns to a variable. Elsewhere an undeclared name is a setting of the session.

        SET cutoff = '2026-01-01'
    """
    variables_end_with_batch: bool = False
    """Variables are forgotten at the end of a batch.

        DECLARE @a INT = 1  -- unknown after the next GO
    """
    record_variables: bool = False
    """A variable whose type is not a known scalar type can hold a whole row.

        DECLARE r orders%ROWTYPE;
    """
    bare_records: bool = False
    """A record's bare name stands for all its fields. Elsewhere that takes `r.*`.

        INSERT INTO orders VALUES r
    """
    provided_variables: tuple[str, ...] = ()
    """Variables, in lower case, that every routine has without declaring them.

        IF NOT found THEN RETURN; END IF;
    """
    cursors_bind_when_declared: bool = False
    """A cursor takes the values of variables where it is declared, and not where it is opened.

        DECLARE c CURSOR FOR SELECT * FROM orders WHERE id > @last
    """

    # Blocks, routines and triggers

    optional_semicolons: bool = False
    """A statement can end where the next one starts.

        DELETE FROM a INSERT INTO a SELECT * FROM b
    """
    declare_sections: Literal["anywhere", "in routines"] | None = None
    """Where DECLARE opens a section of declarations that runs up to BEGIN, and is not one statement.

        DECLARE a INT; b INT; BEGIN ... END;
    """
    loops_fill_outer_variables: bool = False
    """A FOR loop over a query or an array fills a variable that is declared outside it.

        FOR r IN SELECT * FROM orders LOOP ... END LOOP;
    """
    packages: bool = False
    """Routines can be declared inside a package, block or routine, whose variables they share.

        CREATE PACKAGE billing AS rate NUMBER; PROCEDURE run; END;
    """
    routines_without_create: bool = False
    """A file can hold a routine as the engine stores it, without CREATE.

        PROCEDURE load IS BEGIN ... END;
    """
    body_follows_is: bool = False
    """A routine's heading always ends with AS or IS.

        CREATE PROCEDURE load IS BEGIN ... END;
    """
    expression_bodies: bool = False
    """The quoted body of a function can be a bare expression.

        CREATE FUNCTION doubled(x INT) RETURNS INT AS $$ x * 2 $$
    """
    foreign_functions_run_sql: bool = True
    """A function in another language can read and write tables. Elsewhere it only computes a value.

        CREATE FUNCTION f() RETURNS INT LANGUAGE plpython3u AS $$ plpy.execute("DELETE FROM t") $$
    """
    bare_calls_in_blocks: bool = False
    """Inside a block, a name alone is a call, even if it is another dialect's command.

        BEGIN refresh(1); END;
    """
    bare_calls_in_batches: bool = False
    """Outside any block, a procedure can be called without EXEC.

        load_orders 2026
    """
    assignments_call_functions: bool = False
    """A function is usually run for its effects by assigning its result, so an assignment counts as a call.

        status := load_orders(2026);
    """
    output_arguments_marked: bool = False
    """A call marks the arguments that it gets values back in.

        EXEC next_id @id OUTPUT
    """
    built_in_functions_win: bool = False
    """A short name always means the built-in function, even if the user has one that is called so.

        SELECT trim(name), dbo.trim(name) FROM customers  -- only the second is the user's
    """
    calls_without_brackets: bool = False
    """A function that needs no arguments can be called by its name alone.

        SELECT amount * rates.latest FROM orders
    """
    inserts_from_calls: bool = False
    """A query in a procedure sends its rows to the caller, which can store them.

        INSERT INTO totals EXEC sum_orders
    """
    out_parameters_form_result: bool = False
    """A function's OUT parameters are the columns of its result, and a call gives no arguments for them.

        CREATE FUNCTION bounds(t int, OUT low int, OUT high int) ...  -- SELECT low FROM bounds(1)
    """
    columns_hide_sql_parameters: bool = False
    """In a function that is written in plain SQL, a name that is both a column and a parameter means the column.

        CREATE FUNCTION f(id int) RETURNS int LANGUAGE sql AS 'SELECT max(id) FROM orders'  -- orders.id
    """
    macros_are_procedures: bool = False
    """A macro is a list of statements that EXEC runs. Elsewhere it is a function.

        CREATE MACRO purge (cutoff DATE) AS (DELETE FROM orders WHERE sold < :cutoff;)
    """
    execute_runs_strings: bool = False
    """Inside a routine, a plain EXECUTE runs a string, and not a procedure or a prepared statement.

        EXECUTE 'TRUNCATE ' || name;
    """
    bind_marks: Literal[":name", "$1"] | None = None
    """The marks in dynamic SQL that are matched to the arguments of USING. With None, values are not followed in.

        EXECUTE IMMEDIATE 'DELETE FROM t WHERE id = :id' USING old_id;
    """
    trigger_tables: bool = False
    """A trigger sees the changed rows as the tables `inserted` and `deleted`, and not as the records NEW and OLD.

        INSERT INTO audit SELECT id FROM inserted
    """
    bare_trigger_bodies: bool = False
    """A trigger's body starts right after FOR EACH ROW, and needs no BEGIN.

        CREATE TRIGGER stamp BEFORE INSERT ON t FOR EACH ROW SET NEW.created = now()
    """

    def __repr__(self) -> str:
        return f"<Dialect {self.name}>"
