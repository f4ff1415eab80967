CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    started TEXT NOT NULL,
    seconds REAL NOT NULL,
    succeeded INTEGER NOT NULL,
    message TEXT NOT NULL,
    parsed INTEGER NOT NULL,
    reused INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    pending INTEGER NOT NULL
);

-- Files and what was read from them

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL UNIQUE,
    state BLOB NOT NULL
);

CREATE TABLE contents (sha256 TEXT PRIMARY KEY, compressed INTEGER NOT NULL DEFAULT 0, data BLOB NOT NULL);

-- The exact versions of the files that a program was read from; its own is at position 0.
-- A negative program is one as the last refresh found it, and refused it. No fact comes from those.
CREATE TABLE sources (
    program INTEGER NOT NULL,
    position INTEGER NOT NULL,
    root TEXT NOT NULL,
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    encoding TEXT NOT NULL,
    PRIMARY KEY (program, position)
) WITHOUT ROWID;

CREATE TABLE parse_cache (program INTEGER PRIMARY KEY, receipt BLOB NOT NULL, outline BLOB NOT NULL, facts BLOB NOT NULL);

-- What the statements of the files that a driver runs gave, so that an edit of one has only that one parsed again.
CREATE TABLE statement_cache (program INTEGER PRIMARY KEY, statements BLOB NOT NULL);

-- What linking a program consulted, and what it gave to the others.
CREATE TABLE linkages (program INTEGER PRIMARY KEY, linkage BLOB NOT NULL);

-- What was passed over. Of a file that may be code, `words` has checksums of its words, and no text.
CREATE TABLE skipped (label TEXT PRIMARY KEY, state BLOB NOT NULL, words BLOB NOT NULL, mentions BLOB NOT NULL);

-- Facts

CREATE TABLE assets (
    row INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    temporary INTEGER NOT NULL,
    defined INTEGER NOT NULL,
    ambiguous INTEGER NOT NULL,
    digest TEXT NOT NULL,
    step INTEGER NOT NULL,
    cycle INTEGER NOT NULL,
    sources INTEGER NOT NULL,
    dependants INTEGER NOT NULL,
    upstream_gaps INTEGER NOT NULL,
    downstream_gaps INTEGER NOT NULL,
    folded TEXT NOT NULL,
    leaf TEXT NOT NULL,
    details BLOB
);
CREATE INDEX assets_by_leaf ON assets (leaf);
CREATE INDEX assets_by_digest ON assets (digest) WHERE digest != '';

CREATE TABLE operations (
    row INTEGER PRIMARY KEY,
    program INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    kind TEXT NOT NULL,
    routine TEXT NOT NULL,
    unordered INTEGER NOT NULL,
    read_only INTEGER NOT NULL,
    run INTEGER NOT NULL,
    source INTEGER NOT NULL,
    start_line INTEGER NOT NULL CHECK (start_line >= 1),
    end_line INTEGER NOT NULL CHECK (end_line >= start_line),
    span BLOB NOT NULL,
    details BLOB
);

CREATE TABLE memberships (
    asset INTEGER NOT NULL,
    mode TEXT NOT NULL, -- 'read', or how it is written
    operation INTEGER NOT NULL,
    PRIMARY KEY (asset, mode, operation)
) WITHOUT ROWID;

CREATE TABLE edges (
    target INTEGER NOT NULL,
    source INTEGER NOT NULL,
    operation INTEGER NOT NULL,
    line INTEGER NOT NULL,
    inferred INTEGER NOT NULL,
    PRIMARY KEY (target, source, operation)
) WITHOUT ROWID;
CREATE INDEX edges_by_source ON edges (source, target, operation, line, inferred);

-- Triggers rather than foreign keys, which would need an index by operation on every table.
CREATE TRIGGER operations_need_a_source BEFORE INSERT ON operations
WHEN NOT EXISTS (SELECT 1 FROM sources WHERE program = NEW.program AND position = NEW.source AND length(sha256) = 64)
BEGIN SELECT RAISE(ABORT, 'an operation needs a hashed source'); END;

CREATE TRIGGER edges_need_proof BEFORE INSERT ON edges
WHEN NOT EXISTS (SELECT 1 FROM operations WHERE row = NEW.operation)
BEGIN SELECT RAISE(ABORT, 'an edge needs an operation to prove it'); END;

-- A flow is loaded whole; column_uses says which flows a column takes part in.
-- Neighbouring flows of a program are kept as one bundle, in the row of the first. The others' `flow` is empty.
CREATE TABLE flows (
    operation INTEGER PRIMARY KEY,
    flow BLOB NOT NULL,
    bundle INTEGER, -- the operation whose row has the bundle; NULL for a flow by itself, from format 1
    place INTEGER
);

CREATE TABLE column_uses (
    asset INTEGER NOT NULL,
    key TEXT NOT NULL, -- '' for the rows, '*' for all other columns; and see LISTED_KEY
    use INTEGER NOT NULL,
    operation INTEGER NOT NULL,
    name TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    exposed INTEGER NOT NULL,
    PRIMARY KEY (asset, key, use, operation)
) WITHOUT ROWID;

CREATE TABLE columns (
    asset INTEGER NOT NULL,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    position INTEGER, -- NULL for a column that is used, but listed in no layout
    PRIMARY KEY (asset, key)
) WITHOUT ROWID;

-- A temporary asset has the columns at the positions `first` to `last` of another, moved by `shift`.
-- Its own rows in `columns` and `layouts` leave those out.
CREATE TABLE loans (
    asset INTEGER NOT NULL,
    lender INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    shift INTEGER NOT NULL,
    PRIMARY KEY (asset, lender, first)
) WITHOUT ROWID;
CREATE INDEX loans_by_lender ON loans (lender);

CREATE VIEW borrowed_columns AS
SELECT l.asset, c.key, c.name, c.type, c.position + l.shift AS position
FROM loans l CROSS JOIN columns c ON c.asset = l.lender AND c.position BETWEEN l.first AND l.last;

CREATE TABLE layouts (asset INTEGER PRIMARY KEY, layout BLOB NOT NULL, digest BLOB NOT NULL DEFAULT x'');

CREATE TABLE constraints (
    asset INTEGER NOT NULL,
    key TEXT NOT NULL, -- a column's key, '' for the table itself, or '*' where it may be any column
    record BLOB NOT NULL
);
CREATE INDEX constraints_by_column ON constraints (asset, key);

CREATE TABLE aliases (
    asset INTEGER NOT NULL,
    name TEXT NOT NULL,
    reason TEXT NOT NULL,
    file TEXT NOT NULL,
    line INTEGER NOT NULL
);
CREATE INDEX aliases_by_asset ON aliases (asset);
CREATE INDEX aliases_by_name ON aliases (name COLLATE NOCASE);

CREATE TABLE diagnostics (
    row INTEGER PRIMARY KEY,
    code TEXT NOT NULL,
    severity TEXT NOT NULL,
    message TEXT NOT NULL,
    root TEXT NOT NULL,
    file TEXT NOT NULL,
    start_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    anywhere INTEGER NOT NULL,
    columns_only INTEGER NOT NULL,
    only_reads INTEGER NOT NULL DEFAULT 0,
    program TEXT NOT NULL DEFAULT '', -- whose temporary assets `anywhere` covers; '' for everyone's
    line INTEGER NOT NULL DEFAULT 0,
    all_versions INTEGER NOT NULL DEFAULT 0 -- its gap at a temporary asset holds for that one's `later_versions` too
);
CREATE INDEX diagnostics_anywhere ON diagnostics (row) WHERE anywhere;

CREATE TABLE gaps (
    asset INTEGER NOT NULL,
    direction TEXT NOT NULL,
    diagnostic INTEGER NOT NULL,
    only_columns BLOB, -- a list of names in lower case, if it concerns no others
    PRIMARY KEY (asset, direction, diagnostic)
) WITHOUT ROWID;

-- For a temporary name with gaps. A thousand diagnostics may each concern all of its thousand versions.
CREATE TABLE later_versions (asset INTEGER NOT NULL, first INTEGER NOT NULL);
CREATE INDEX later_versions_by_asset ON later_versions (asset);

-- For a gap that is a file with no reader: the line at which it names the asset.
CREATE TABLE mentions (
    asset INTEGER NOT NULL,
    diagnostic INTEGER NOT NULL,
    file TEXT NOT NULL,
    name TEXT NOT NULL, -- the asset's, or that of a script that uses it
    line INTEGER NOT NULL,
    strength INTEGER NOT NULL,
    quote TEXT NOT NULL,
    PRIMARY KEY (asset, diagnostic)
) WITHOUT ROWID;

-- Gaps at every asset that fits a pattern. There can be too many of those to list in `gaps`.
CREATE TABLE unknown_names (
    diagnostic INTEGER NOT NULL,
    direction TEXT NOT NULL,
    pattern TEXT NOT NULL,
    space TEXT NOT NULL,
    stand_in TEXT NOT NULL
);
