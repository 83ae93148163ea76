-- Where it all came from, and how far each feed has been read, as JSON.
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pulls (number INTEGER PRIMARY KEY, merged INTEGER, pull TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS pulls_by_merge ON pulls (merged);
CREATE TABLE IF NOT EXISTS pull_commits (sha TEXT NOT NULL, number INTEGER NOT NULL, PRIMARY KEY (sha, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS closings (issue INTEGER NOT NULL, number INTEGER NOT NULL, PRIMARY KEY (issue, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS issues (number INTEGER PRIMARY KEY, issue TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS remarks (id INTEGER PRIMARY KEY, number INTEGER NOT NULL, path TEXT NOT NULL, remark TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS remarks_by_pull ON remarks (number);
CREATE INDEX IF NOT EXISTS remarks_by_path ON remarks (path);

-- A row for each pull request, with the words of its issues and comments.
CREATE VIRTUAL TABLE IF NOT EXISTS pull_text USING fts5(title, body, remarks, content = '', contentless_delete = 1, tokenize = ascii);
