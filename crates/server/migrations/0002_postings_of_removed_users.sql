-- Removing a user used to leave the words of their private documents behind.
ALTER TABLE postings NO FORCE ROW LEVEL SECURITY;
DELETE FROM postings WHERE project_id NOT IN (SELECT id FROM projects);
ALTER TABLE postings FORCE ROW LEVEL SECURITY;
