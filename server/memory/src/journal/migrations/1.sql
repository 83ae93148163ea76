CREATE TABLE repositories (
    id TEXT PRIMARY KEY,
    common_dir TEXT NOT NULL,
    root TEXT NOT NULL,
    remote TEXT,
    first_commit TEXT,
    -- Removed repositories keep their row, so that their notes can be found again.
    is_removed INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- What each agent session was told, so that it is not told twice.
CREATE TABLE shown (
    session TEXT NOT NULL,
    item TEXT NOT NULL,
    head TEXT NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (session, item)
) WITHOUT ROWID;

CREATE TABLE note_use (
    note TEXT PRIMARY KEY,
    last_met INTEGER NOT NULL,
    days_met INTEGER NOT NULL
) WITHOUT ROWID;

-- Baselines of anchors that were typed by hand without one, as first seen.
CREATE TABLE baselines (
    note TEXT NOT NULL,
    at TEXT NOT NULL,
    commit_id TEXT,
    fingerprint TEXT,
    PRIMARY KEY (note, at)
) WITHOUT ROWID;

-- Redacted copies of files that were noted before they were committed, which git may never hold.
CREATE TABLE snapshots (
    key TEXT PRIMARY KEY,
    text BLOB NOT NULL
);

-- A hash of each note's text as an agent last left it. Any other text in the file is a person's.
CREATE TABLE agent_texts (note TEXT PRIMARY KEY, digest INTEGER NOT NULL) WITHOUT ROWID;
