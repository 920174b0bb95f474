-- How long the hook had run when it wrote the entry.
ALTER TABLE log ADD COLUMN milliseconds INTEGER;

-- Most memories have no tag.
CREATE INDEX tagged_memories ON memories (shelf, tags) WHERE tags != '[]';
