-- The user's own words, for a note that a model worded.
ALTER TABLE memories ADD COLUMN quote TEXT;

-- Clauses of prompts that may say how to work. One becomes a note only if it recurs. Each goes with its exchange.
CREATE TABLE clauses (
    exchange INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    text TEXT NOT NULL,
    chance REAL NOT NULL,
    vector BLOB NOT NULL,
    UNIQUE (exchange, text)
) STRICT;

-- Rules that were kept from a conversation, until the user has been told.
CREATE TABLE unannounced (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    session TEXT NOT NULL
) STRICT;

-- The rules for which a session's brief had no room.
CREATE TABLE left_out (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (session, memory)
) STRICT, WITHOUT ROWID;
CREATE INDEX left_out_by_memory ON left_out (memory);

-- A JSON array of the ids that the session's user was last shown for review, which they answer by number.
ALTER TABLE sessions ADD COLUMN under_review TEXT NOT NULL DEFAULT '[]';

-- The status that a note had when another took its place, so that rejecting the other can put it back.
CREATE TABLE replaced (memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE, status TEXT NOT NULL) STRICT;

-- When its model was last about to call one of our tools.
ALTER TABLE sessions ADD COLUMN calling_at INTEGER;
