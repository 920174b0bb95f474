-- A shelf holds the memories of one project, user and role; NULL is global, the owner and no role. A memory's key is
-- its shelf's id in the high 32 bits and a counter in the low ones. A scope is thus a few ranges of keys, in every
-- table and in the word index, and costs the same however much else is stored.
CREATE TABLE shelves (
    id INTEGER PRIMARY KEY,
    project TEXT,
    user TEXT,
    role TEXT,
    keys_used INTEGER NOT NULL DEFAULT 0,
    indexed_memories INTEGER NOT NULL DEFAULT 0,
    indexed_terms INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX shelves_by_owner ON shelves (user, project);

-- Times are microseconds since 1970; `used_at` is when we stored or last recalled it. Lists are JSON arrays.
CREATE TABLE memories (
    key INTEGER PRIMARY KEY,
    shelf INTEGER NOT NULL REFERENCES shelves,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    confidence TEXT NOT NULL,
    importance REAL NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    used_at INTEGER NOT NULL,
    term_count INTEGER NOT NULL,
    conversation TEXT,
    position INTEGER,
    source TEXT NOT NULL,
    ref TEXT,
    speaker TEXT,
    topic TEXT,
    branch TEXT,
    replaced_by TEXT,
    replaces TEXT,
    cites TEXT NOT NULL,
    tags TEXT NOT NULL,
    paths TEXT NOT NULL,
    disputed_by TEXT NOT NULL,
    guard_paths TEXT NOT NULL,
    guard_commands TEXT NOT NULL,
    content TEXT NOT NULL
) STRICT;
CREATE INDEX memories_by_time ON memories (shelf, kind, created_at);
CREATE INDEX memories_by_conversation ON memories (shelf, conversation, position) WHERE conversation IS NOT NULL;
CREATE INDEX archived_memories ON memories (shelf) WHERE status = 'archived';
CREATE INDEX disputed_notes ON memories (shelf) WHERE disputed_by != '[]';
CREATE INDEX guarding_notes ON memories (shelf) WHERE guard_paths != '[]' OR guard_commands != '[]';

-- The last part of each path that a note names.
CREATE TABLE named_files (
    name TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (name, memory)
) STRICT, WITHOUT ROWID;
CREATE INDEX named_files_by_memory ON named_files (memory);
-- The conversations in which a note was said.
CREATE TABLE mentions (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    PRIMARY KEY (memory, conversation)
) STRICT, WITHOUT ROWID;
CREATE INDEX mentions_by_conversation ON mentions (conversation);
-- What the user has waved away about a note, so that it is not raised again.
CREATE TABLE dismissals (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    finding TEXT NOT NULL,
    PRIMARY KEY (memory, finding)
) STRICT, WITHOUT ROWID;
-- Memories that a prompt asked to forget. They are archived until they are erased; one request shares one `at`.
CREATE TABLE withdrawn (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    at INTEGER NOT NULL,
    status_before TEXT NOT NULL,
    needs_confirmation INTEGER NOT NULL
) STRICT;
-- A project with no row has the starting list.
CREATE TABLE tag_lists (project TEXT NOT NULL, user TEXT, tags TEXT NOT NULL) STRICT;
-- When each thing that happens at most daily last did.
CREATE TABLE chores (name TEXT PRIMARY KEY, done_at INTEGER NOT NULL) STRICT;

-- `memories.cites`, the other way round. What is cited may be gone.
CREATE TABLE citations (
    cited TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (cited, memory)
) STRICT, WITHOUT ROWID;
CREATE INDEX citations_by_memory ON citations (memory);
-- Exchanges that went into a summary, and summaries that went into a digest, with their present text.
CREATE TABLE condensed (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    was_whole INTEGER NOT NULL
) STRICT;
-- The tokens that summaries took on each local day.
CREATE TABLE spending (day TEXT PRIMARY KEY, tokens INTEGER NOT NULL) STRICT;

-- The terms are ours, joined by spaces. Archived memories are in neither this index nor the vectors.
CREATE VIRTUAL TABLE words USING fts5 (
    terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '_-./:+#'"
);

-- One row: the fingerprint of the model that made every vector below.
CREATE TABLE vector_model (fingerprint TEXT NOT NULL) STRICT;
CREATE TABLE vectors (key INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;
-- Sign bits of the vectors of 256 neighbouring keys, for a quick first scan.
CREATE TABLE sketches (block INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;
-- An edit takes a new ticket, so a vector of the text before it is refused.
CREATE TABLE unembedded (
    ticket INTEGER PRIMARY KEY AUTOINCREMENT,
    key INTEGER NOT NULL UNIQUE,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX unembedded_by_time ON unembedded (created_at);

-- Every turn that was ever read, by a hash of its prompt. `answers` has a hash of each answer text taken from it, and
-- is NULL once nothing more may be: the turn was forgotten, or said during a pause.
CREATE TABLE turns (key BLOB PRIMARY KEY, answers BLOB) STRICT, WITHOUT ROWID;
CREATE TABLE turn_memories (
    turn BLOB NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (turn, memory)
) STRICT, WITHOUT ROWID;
CREATE INDEX turns_by_memory ON turn_memories (memory);

-- Offsets are bytes of the session's transcript.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    user TEXT,
    role TEXT,
    transcript TEXT,
    last_turn_offset INTEGER NOT NULL DEFAULT 0,
    last_turn BLOB,
    read_until INTEGER NOT NULL DEFAULT 0,
    compacted_at_offset INTEGER NOT NULL DEFAULT 0,
    active_at INTEGER NOT NULL,
    has_ended INTEGER NOT NULL DEFAULT 0
) STRICT;
-- What a session's model has seen. It is still in context unless a compaction came after `offset`.
CREATE TABLE seen (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    offset INTEGER NOT NULL,
    PRIMARY KEY (session, memory)
) STRICT, WITHOUT ROWID;
CREATE INDEX seen_by_memory ON seen (memory);

-- What was injected for which prompt. `memories` is a JSON array of ids; no memory's text is copied here.
CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    user TEXT,
    role TEXT,
    event TEXT NOT NULL,
    prompt TEXT,
    memories TEXT NOT NULL,
    tokens INTEGER NOT NULL
) STRICT;

-- A NULL project pauses all of them; a NULL `until` is a pause that still lasts.
CREATE TABLE pauses (project TEXT, since INTEGER NOT NULL, until INTEGER) STRICT;

-- `name` is part of `project`: as its earlier identity, or because the user linked it.
CREATE TABLE aliases (name TEXT PRIMARY KEY, project TEXT NOT NULL, is_link INTEGER NOT NULL) STRICT;
CREATE INDEX aliases_by_project ON aliases (project);
-- Each folder as it was last seen, to know it again after a move or a change of remote.
CREATE TABLE places (path TEXT PRIMARY KEY, name TEXT NOT NULL, file_mark TEXT, history_mark TEXT) STRICT;
