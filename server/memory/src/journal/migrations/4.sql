-- What a person said when they had an agent's edit taken back: a `Correction`, as JSON. It does not expire.
CREATE TABLE corrections (
    id TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    session TEXT NOT NULL,
    correction TEXT NOT NULL
);

-- The agents' edits that a worktree had when a session's turn began or ended: a `Standing`, as JSON.
CREATE TABLE standing (
    session TEXT NOT NULL,
    worktree TEXT NOT NULL,
    time INTEGER NOT NULL,
    standing TEXT NOT NULL,
    PRIMARY KEY (session, worktree)
);
