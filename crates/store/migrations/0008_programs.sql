-- A program's own data, as a JSON object. NULL if there is none.
ALTER TABLE memories ADD COLUMN metadata TEXT;

-- These say whose the hashes of API messages are, so that they are erased with their user.
ALTER TABLE api_turns ADD COLUMN user TEXT;
UPDATE api_turns SET user = (SELECT user FROM sessions WHERE id = conversation);
CREATE INDEX api_turns_by_user ON api_turns (user) WHERE user NOT NULL;
CREATE TABLE user_turns (
    user TEXT NOT NULL,
    project TEXT NOT NULL,
    turn BLOB NOT NULL,
    PRIMARY KEY (user, project, turn)
) STRICT, WITHOUT ROWID;
