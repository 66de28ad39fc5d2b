ALTER TABLE tasks ADD COLUMN parent TEXT NOT NULL DEFAULT '';
UPDATE tasks SET parent = coalesce((SELECT CAST(data AS TEXT) ->> '$.spec.parent' FROM records WHERE records.n = tasks.n), '');
-- SQLite uses this only for a query that repeats parent != ''.
CREATE INDEX tasks_parent ON tasks (parent) WHERE parent != '';
