-- The text that the model was given. NULL in an entry of an older format.
ALTER TABLE log ADD COLUMN block TEXT;
CREATE INDEX log_by_session ON log (session);

-- Which entries hold a memory's text, so that forgetting reaches them. A line that `is_mixed` draws on other
-- conversations too.
CREATE TABLE log_memories (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    entry INTEGER NOT NULL REFERENCES log ON DELETE CASCADE,
    is_mixed INTEGER NOT NULL,
    PRIMARY KEY (memory, entry)
) STRICT, WITHOUT ROWID;
CREATE INDEX log_memories_by_entry ON log_memories (entry);
CREATE INDEX mixed_log_memories ON log_memories (memory) WHERE is_mixed;

-- The memories of other projects wait until those of the one that the user works in have their vectors.
ALTER TABLE unembedded ADD COLUMN goes_first INTEGER NOT NULL DEFAULT 1;
DROP INDEX unembedded_by_time;
CREATE INDEX unembedded_in_order ON unembedded (goes_first, created_at);

-- How fast a long queue was last worked off on this machine, in one row.
CREATE TABLE embedding_pace (id INTEGER PRIMARY KEY CHECK (id = 1), memories_a_second REAL NOT NULL) STRICT;
