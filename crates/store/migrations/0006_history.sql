-- An action is all that one write changed. `undo` is 'open' if the user can take it back, 'erased' if it took text away
-- for good, and otherwise 'closed'. `tags` is the project's list of tags as it was before, if that changed.
CREATE TABLE actions (id INTEGER PRIMARY KEY AUTOINCREMENT, shelf INTEGER NOT NULL, undo TEXT NOT NULL, tags TEXT) STRICT;

-- `before` is a JSON object of the fields that changed, with their earlier values. It never holds a memory's text, and
-- is NULL once that text has been changed.
CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions ON DELETE CASCADE,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    change TEXT NOT NULL,
    before TEXT
) STRICT;
CREATE INDEX history_by_action ON history (action);
CREATE INDEX history_by_memory ON history (memory);

-- The conversations that have a note's claim in context, and have yet to hear that it has changed. The note may be gone.
CREATE TABLE corrections (
    conversation TEXT NOT NULL,
    note TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (conversation, note)
) STRICT, WITHOUT ROWID;

-- Every prompt that shows an exchange looks these up.
CREATE INDEX dismissals_by_finding ON dismissals (finding);
CREATE INDEX archived_notes ON memories (shelf, updated_at) WHERE status = 'archived' AND kind NOT IN ('exchange', 'summary', 'document');
