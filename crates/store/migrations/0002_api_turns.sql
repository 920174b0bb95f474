-- The block that a user's message in the Messages API was given, to be put back in every later request. The caller
-- never sees it and sends no id, so the message is known by hashes, which cover the user and the role too:
--   said       the message
--   history    the conversation up to and with it
--   reply      the answer that followed; NULL until one has come whole
--   signature  that of the answer's first thinking block
CREATE TABLE api_turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    previous INTEGER,
    project TEXT NOT NULL,
    conversation TEXT NOT NULL,
    at INTEGER NOT NULL,
    said BLOB NOT NULL,
    history BLOB NOT NULL,
    reply BLOB,
    signature BLOB,
    is_recorded INTEGER NOT NULL,
    has_brief INTEGER NOT NULL,
    -- JSON lists: the ids that the block had when it was chosen, and those of them that need not be given again.
    shown TEXT NOT NULL,
    given TEXT NOT NULL,
    -- What earlier blocks had lost when the answer was written: pairs of a turn's `at` and an id.
    struck TEXT NOT NULL,
    block TEXT NOT NULL
) STRICT;
CREATE INDEX api_turns_by_reply ON api_turns (said, reply);
CREATE INDEX api_turns_by_history ON api_turns (history);
CREATE INDEX api_turns_by_signature ON api_turns (signature) WHERE signature IS NOT NULL;

-- Which blocks hold a memory's text, so that forgetting reaches them.
CREATE TABLE api_turn_memories (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    turn INTEGER NOT NULL REFERENCES api_turns ON DELETE CASCADE,
    PRIMARY KEY (memory, turn)
) STRICT, WITHOUT ROWID;
CREATE INDEX api_turn_memories_by_turn ON api_turn_memories (turn);
