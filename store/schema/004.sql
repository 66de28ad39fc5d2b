-- Up to when a recurring task's occurrences are over. Past the present, a clock was wrong.
ALTER TABLE tasks ADD COLUMN reached INTEGER;
CREATE INDEX tasks_reached ON tasks (reached) WHERE reached IS NOT NULL;
-- Until a task is next saved, its due time stands in: it is never earlier, and the inbox checks each task that it finds.
UPDATE tasks SET reached = due WHERE scheduled;
