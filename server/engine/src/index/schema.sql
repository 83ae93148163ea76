CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

-- Kept narrow, since the whole graph is read whenever HEAD moves.
CREATE TABLE commits (
    id INTEGER PRIMARY KEY,
    oid BLOB NOT NULL UNIQUE,
    parents BLOB NOT NULL,
    -- The commit time, raised where needed to be later than every parent's.
    rank INTEGER NOT NULL,
    files INTEGER NOT NULL,
    is_fix INTEGER NOT NULL,
    -- By its message alone.
    is_revert INTEGER NOT NULL,
    -- The same for a commit and its cherry-picks, but for the lowest bit, which marks a later copy.
    change_key INTEGER NOT NULL
);

CREATE TABLE messages (
    commit_id INTEGER PRIMARY KEY,
    author_id INTEGER NOT NULL,
    author_time INTEGER NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL,
    agent TEXT
);

CREATE TABLE trailers (
    commit_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (commit_id, position)
) WITHOUT ROWID;

-- As committed. The mailmap is applied on reading, so that an edit to it needs no new sync.
CREATE TABLE authors (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL, UNIQUE (name, email));

CREATE TABLE paths (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE);

-- Merges and a shallow clone's boundary commits have no rows here.
CREATE TABLE changes (
    commit_id INTEGER NOT NULL,
    path_id INTEGER NOT NULL,
    renamed_from INTEGER,
    -- For a rename, the rank of its commit, since every search reads them all.
    renamed_at INTEGER,
    -- 31 bits of the old blob's name and 31 of the new one's, which show a file going back to what it was.
    blobs INTEGER NOT NULL,
    PRIMARY KEY (commit_id, path_id)
) WITHOUT ROWID;
CREATE INDEX changes_by_path ON changes (path_id);
CREATE INDEX renames ON changes (renamed_from, renamed_at) WHERE renamed_from IS NOT NULL;
CREATE INDEX deletions ON changes (path_id, blobs) WHERE blobs & 0x7fffffff = 0;

-- The lines that a commit added to and removed from a file, as packed hashes. Filled as checks need them.
CREATE TABLE line_changes (
    commit_id INTEGER NOT NULL,
    path_id INTEGER NOT NULL,
    lines BLOB NOT NULL,
    PRIMARY KEY (commit_id, path_id)
);

-- For each worktree, how its HEAD reaches each commit: see `Lineage`. Both lists are a `RowLinks`.
CREATE TABLE lineages (
    worktree TEXT PRIMARY KEY,
    head BLOB NOT NULL,
    merged_by BLOB NOT NULL,
    first_parents BLOB NOT NULL
);

-- The commits that a subtree merge brought in, and the folder that it put their files in.
CREATE TABLE subtrees (commit_id INTEGER PRIMARY KEY, folder BLOB NOT NULL);

-- Where each symbol anchor had got to by some commit, so that following it goes on from there.
CREATE TABLE followed (
    anchor INTEGER PRIMARY KEY,
    head BLOB NOT NULL,
    path BLOB NOT NULL,
    symbol TEXT NOT NULL,
    is_lost INTEGER NOT NULL
);

-- The file that each anchor was last found in, and a hash of it: while that holds, it is nowhere else.
CREATE TABLE sightings (anchor INTEGER PRIMARY KEY, path BLOB NOT NULL, content INTEGER NOT NULL);

CREATE INDEX commits_by_rank ON commits (rank);

-- The text tables hold words as `words` gives them, so SQLite only has to split at spaces.
CREATE VIRTUAL TABLE commit_text USING fts5(subject, body, content = '', contentless_delete = 1, tokenize = ascii);
-- How many words each commit has there, in 16 bits, for a run of row ids.
CREATE TABLE message_lengths (page INTEGER PRIMARY KEY, lengths BLOB NOT NULL);

-- One version of one file. Worktrees that have the same version share its row.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    -- A hash of the path, the blob and the limits that it was judged by.
    key INTEGER NOT NULL UNIQUE,
    path_id INTEGER NOT NULL,
    -- Here too, since every search reads them all.
    path BLOB NOT NULL,
    -- Empty for a version that is only in a work tree.
    blob BLOB NOT NULL,
    -- How many it has in each text table. None for one that was left out, whose row only saves reading it again.
    path_words INTEGER NOT NULL,
    symbol_words INTEGER NOT NULL,
    words INTEGER NOT NULL,
    -- See `paths::Traits`.
    traits INTEGER NOT NULL
);
CREATE TABLE symbols (
    document_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    line INTEGER NOT NULL,
    first_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL,
    PRIMARY KEY (document_id, position)
) WITHOUT ROWID;
-- Apart, because BM25 weighs a match by the length of the whole row.
CREATE VIRTUAL TABLE path_text USING fts5(words, content = '', contentless_delete = 1, tokenize = ascii);
CREATE VIRTUAL TABLE symbol_text USING fts5(words, content = '', contentless_delete = 1, tokenize = ascii);
CREATE VIRTUAL TABLE code_text USING fts5(words, content = '', contentless_delete = 1, tokenize = ascii);

-- Each worktree's documents, as packed ids, and a hash of the tree and settings that they stand for.
CREATE TABLE checkouts (
    worktree TEXT PRIMARY KEY,
    state INTEGER NOT NULL,
    documents BLOB NOT NULL,
    -- What its manifests say of where imports lead, as JSON.
    packages TEXT NOT NULL
);

-- Each worktree's uncommitted files when it was last searched: their documents as packed ids, and their paths, each
-- ended by a zero.
CREATE TABLE edits (worktree TEXT PRIMARY KEY, documents BLOB NOT NULL, paths BLOB NOT NULL);

-- The commits whose symbols have been read.
CREATE TABLE deepened (commit_id INTEGER PRIMARY KEY);
CREATE TABLE symbol_changes (
    commit_id INTEGER NOT NULL,
    path_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    -- A `SymbolEdit`.
    change INTEGER NOT NULL,
    PRIMARY KEY (commit_id, path_id, name)
) WITHOUT ROWID;
-- Apart, so that a commit which removed a function is not buried under those that merely edited it.
CREATE VIRTUAL TABLE change_text USING fts5(came_or_went, changed, content = '', contentless_delete = 1, tokenize = ascii);

-- The project's graph, file by file: what each document imports, defines and names. See `Graph`.
CREATE TABLE facts (
    document_id INTEGER PRIMARY KEY,
    imports TEXT NOT NULL,
    definitions TEXT NOT NULL,
    mentions BLOB NOT NULL,
    supertypes TEXT NOT NULL,
    effects INTEGER NOT NULL,
    state TEXT NOT NULL,
    lines INTEGER NOT NULL,
    bytes INTEGER NOT NULL
);

-- Answers that hold for as long as their stamp does, as JSON. They only save time.
CREATE TABLE memos (name TEXT PRIMARY KEY, stamp INTEGER NOT NULL, value BLOB NOT NULL);
