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
