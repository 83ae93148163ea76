CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    client TEXT NOT NULL,
    started INTEGER NOT NULL,
    -- A forgotten session keeps this row alone, so that nothing brings it back.
    is_forgotten INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- What sessions did, until it expires. Times are in milliseconds.
CREATE TABLE records (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    repository TEXT,
    worktree TEXT NOT NULL,
    head TEXT,
    time INTEGER NOT NULL,
    -- A `Deed`, as JSON.
    deed TEXT NOT NULL,
    is_taken INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX records_by_session ON records (session);
CREATE INDEX records_by_repository ON records (repository);
CREATE INDEX records_by_time ON records (time);

-- What one commit took from one session: a `Story`, as JSON. It outlives the commit.
CREATE TABLE stories (
    repository TEXT NOT NULL,
    key TEXT NOT NULL,
    session TEXT NOT NULL,
    story TEXT NOT NULL,
    -- A `Trail`, as JSON. Apart, since only a new commit needs it.
    trail TEXT NOT NULL,
    is_own INTEGER NOT NULL,
    PRIMARY KEY (repository, key)
);
CREATE TABLE bindings (
    repository TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    story TEXT NOT NULL,
    PRIMARY KEY (repository, commit_id, story)
) WITHOUT ROWID;

-- The commits that were there when a repository was last looked at, and a hash of its branches then.
CREATE TABLE frontiers (repository TEXT PRIMARY KEY, stamp INTEGER NOT NULL, commits TEXT NOT NULL);

-- Advice worked out before a tool ran, for a client that takes advice only afterwards.
CREATE TABLE held (session TEXT NOT NULL, text TEXT NOT NULL, time INTEGER NOT NULL);
