-- The passages that a model has answered, by their hashes, so that none is sent twice.
CREATE TABLE sent (
    repository TEXT NOT NULL,
    digest INTEGER NOT NULL,
    source TEXT NOT NULL,
    model TEXT NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (repository, digest)
) WITHOUT ROWID;

-- What a model read in an image.
CREATE TABLE readings (digest INTEGER PRIMARY KEY, text TEXT NOT NULL);

CREATE TABLE model_calls (
    day TEXT NOT NULL,
    kind TEXT NOT NULL,
    calls INTEGER NOT NULL,
    PRIMARY KEY (day, kind)
) WITHOUT ROWID;

-- Material that waits for the attached agent, as JSON, until it is answered or expires.
CREATE TABLE offers (
    repository TEXT NOT NULL,
    id TEXT NOT NULL,
    session TEXT,
    material TEXT NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (repository, id)
);

-- Transcripts that are still to be read.
CREATE TABLE transcripts (
    path TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    session TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
