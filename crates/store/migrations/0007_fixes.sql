-- A hash of each error that a fix overcame. `is_cause` marks the first, which is the likeliest to be the cause.
CREATE TABLE fixed_errors (
    signature BLOB NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    is_cause INTEGER NOT NULL,
    PRIMARY KEY (signature, memory)
) STRICT, WITHOUT ROWID;
CREATE INDEX fixed_errors_by_memory ON fixed_errors (memory);

-- How often a model has asked for a memory in full.
CREATE TABLE fetches (memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE, count INTEGER NOT NULL) STRICT;

DROP INDEX archived_notes;
CREATE INDEX archived_notes ON memories (shelf, updated_at)
    WHERE status = 'archived' AND kind IN ('constraint', 'preference', 'decision', 'fact', 'progress');

-- Fingerprints of the secrets that were hidden. One that is a plain word counts only in its conversation, and any other has ''.
CREATE TABLE hidden_secrets (conversation TEXT NOT NULL, fingerprint INTEGER NOT NULL, UNIQUE (conversation, fingerprint)) STRICT;

-- What the user is to be told once, at the start of a session.
CREATE TABLE notices (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT INTO notices SELECT 'new_redaction' WHERE EXISTS (SELECT 1 FROM memories);

-- The notes of a brief that many API turns have. Their `block` and `shown` then hold only the rest.
-- `digest` is that of the text, until a memory is struck from it.
CREATE TABLE api_briefs (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, ids TEXT NOT NULL, text TEXT NOT NULL) STRICT;
CREATE TABLE api_brief_memories (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    brief INTEGER NOT NULL REFERENCES api_briefs ON DELETE CASCADE,
    PRIMARY KEY (memory, brief)
) STRICT, WITHOUT ROWID;
CREATE INDEX api_brief_memories_by_brief ON api_brief_memories (brief);
ALTER TABLE api_turns ADD COLUMN brief INTEGER;
CREATE INDEX api_turns_by_brief ON api_turns (brief) WHERE brief NOT NULL;

-- Where memory is turned off or on: `reach` is conversation, project, folders or all.
CREATE TABLE switches (reach TEXT NOT NULL, name TEXT NOT NULL, is_on INTEGER NOT NULL, UNIQUE (reach, name)) STRICT;
