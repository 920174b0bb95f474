-- At most one row. The token is here so that encryption covers it.
CREATE TABLE team (url TEXT NOT NULL, token TEXT NOT NULL, user TEXT NOT NULL, synced_at INTEGER, problem TEXT) STRICT;

-- The server's projects that the user can read, and the version up to which each has been taken in.
CREATE TABLE team_projects (name TEXT PRIMARY KEY, id INTEGER NOT NULL, level TEXT NOT NULL, cursor INTEGER NOT NULL) STRICT;

-- Ties a note to one on the server. No write has to mark an edit: the note no longer has its `digest`, or is gone.
-- `version` is NULL until the server has it. `tie` is shared, leaving (to be unshared), unshared, or hidden (forgotten
-- here, by someone who may not remove it for everyone). `rival` is the note that it conflicts with.
CREATE TABLE shared_notes (
    project TEXT NOT NULL,
    id TEXT NOT NULL,
    memory INTEGER REFERENCES memories ON DELETE SET NULL,
    version INTEGER,
    digest BLOB,
    tie TEXT NOT NULL,
    rival TEXT,
    is_accepted INTEGER NOT NULL,
    PRIMARY KEY (project, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX shared_notes_by_memory ON shared_notes (memory);

-- What a project does unasked. `rule` is a kind of note, to be shared with `target`, or 'documents', to be searched there.
CREATE TABLE team_rules (project TEXT NOT NULL, rule TEXT NOT NULL, target TEXT NOT NULL, PRIMARY KEY (project, rule, target)) STRICT;
