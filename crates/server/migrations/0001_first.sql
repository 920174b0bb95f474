-- One row: the fingerprint of the model that made every vector below.
CREATE TABLE vector_model (fingerprint text NOT NULL);

CREATE TABLE users (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    is_admin boolean NOT NULL,
    -- The row stays, since notes and the audit log name it.
    is_removed boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX users_by_name ON users (lower(name));

-- A token is 192 random bits, so a plain SHA-256 hides it.
CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id bigint NOT NULL REFERENCES users,
    hash bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- '*' is the whole team's. Each user owns one called '~'. Every change takes its project's row lock first, so versions
-- commit in their order, and a client that has seen one has seen all before it.
CREATE TABLE projects (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    owner_id bigint REFERENCES users,
    revision bigint NOT NULL DEFAULT 0,
    chunks bigint NOT NULL DEFAULT 0,
    is_large boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX projects_by_name ON projects (name, coalesce(owner_id, 0));
INSERT INTO projects (name) VALUES ('*');

-- Levels are 1 for a reader, 2 for a writer and 3 for an admin.
CREATE TABLE members (
    user_id bigint REFERENCES users,
    project_id bigint REFERENCES projects ON DELETE CASCADE,
    level smallint NOT NULL,
    PRIMARY KEY (user_id, project_id)
);

-- What the user of this transaction may do. The queries and the policies both ask here.
CREATE VIEW access AS
SELECT projects.*, CASE WHEN owner_id IS NOT NULL OR is_admin THEN 3 ELSE coalesce(level, 1) END::smallint AS level
FROM users CROSS JOIN projects
LEFT JOIN members ON members.user_id = users.id AND members.project_id = projects.id
WHERE users.id = nullif(current_setting('claude_mem.user', true), '')::bigint
    AND coalesce(owner_id = users.id, is_admin OR level IS NOT NULL OR projects.name = '*');

-- A NULL `note` is a tombstone, which stays for good so that no stale client can bring the note back.
CREATE TABLE notes (
    project_id bigint REFERENCES projects ON DELETE CASCADE,
    id text,
    version bigint NOT NULL,
    note jsonb,
    creator_id bigint NOT NULL REFERENCES users,
    author_id bigint NOT NULL REFERENCES users,
    is_accepted boolean NOT NULL,
    unshared_by bigint REFERENCES users,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project_id, id),
    UNIQUE (project_id, version)
);

CREATE TABLE documents (
    project_id bigint REFERENCES projects ON DELETE CASCADE,
    name text,
    digest text NOT NULL,
    PRIMARY KEY (project_id, name)
);
-- `lot` is random, so the first few by it are a fair sample.
CREATE TABLE chunks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project_id bigint NOT NULL,
    document text NOT NULL,
    author_id bigint NOT NULL REFERENCES users,
    imported_at timestamptz NOT NULL DEFAULT now(),
    lot real NOT NULL DEFAULT random(),
    content text NOT NULL,
    vectors bytea NOT NULL,
    terms text[] NOT NULL,
    FOREIGN KEY (project_id, document) REFERENCES documents ON DELETE CASCADE
);
CREATE INDEX chunks_by_document ON chunks (project_id, document);
CREATE INDEX chunks_by_lot ON chunks (project_id, lot);

-- A B-tree, since Postgres does not use a GIN index under row-level security.
CREATE TABLE postings (project_id bigint, term text COLLATE "C", chunk_id bigint, PRIMARY KEY (project_id, term, chunk_id));

-- A graph that is filtered down to a small project misses its nearest vectors, and reading them all is quick. So the
-- index holds only the large projects.
CREATE TABLE passages (
    chunk_id bigint NOT NULL REFERENCES chunks ON DELETE CASCADE,
    project_id bigint NOT NULL,
    is_of_large_project boolean NOT NULL,
    vector halfvec(384) NOT NULL
);
CREATE INDEX passages_by_chunk ON passages (chunk_id);
CREATE INDEX passages_of_small_projects ON passages (project_id) WHERE NOT is_of_large_project;
CREATE INDEX passages_by_meaning ON passages USING hnsw (vector halfvec_ip_ops) WHERE is_of_large_project;

-- A NULL project is a change to users, tokens or projects.
CREATE TABLE audit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    project_id bigint,
    user_id bigint NOT NULL REFERENCES users,
    action text NOT NULL,
    subject text NOT NULL
);
CREATE INDEX audit_by_project ON audit (project_id, id);

-- Behind the queries' own checks. FORCE makes it bind the tables' owner, which is the role that we run as.
DO $$
DECLARE
    name text;
    level_to_write int;
BEGIN
    FOR name, level_to_write IN VALUES ('notes', 2), ('documents', 3), ('chunks', 3), ('postings', 3), ('passages', 3) LOOP
        EXECUTE format(
            'ALTER TABLE %1$I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
             CREATE POLICY reading ON %1$I FOR SELECT USING (project_id = ANY (ARRAY(SELECT id FROM access)));
             CREATE POLICY adding ON %1$I FOR INSERT WITH CHECK (%2$s);
             CREATE POLICY changing ON %1$I FOR UPDATE USING (%2$s);
             CREATE POLICY removing ON %1$I FOR DELETE USING (%2$s)',
            name,
            format('project_id = ANY (ARRAY(SELECT id FROM access WHERE level >= %s))', level_to_write)
        );
    END LOOP;
END $$;
