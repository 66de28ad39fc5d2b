-- What a clone must have to start the task, one a line: its assignee, verify, tool_name and work_in. '' if no agent is to.
ALTER TABLE tasks ADD COLUMN names TEXT NOT NULL DEFAULT '';
UPDATE tasks SET names = (
    SELECT assignee || char(10) || coalesce(spec ->> 'verify', '') || char(10) || iif(type = 'tool_job', coalesce(spec ->> 'tool_name', ''), '') || char(10)
      || coalesce(spec ->> 'work_in', '') || char(10)
    FROM (SELECT CAST(data AS TEXT) -> '$.spec' AS spec FROM records WHERE records.n = tasks.n))
  WHERE assignee NOT IN ('', '@human') AND type NOT IN ('approval', 'human_input', 'plan');
-- SQLite uses this only for a query that repeats names != ''.
CREATE INDEX tasks_names ON tasks (names, since, due) WHERE due IS NOT NULL AND open = 0 AND names != '';

-- Who has claimed a task: here, and by what git has of it.
CREATE INDEX feed_claims ON feed (actor) WHERE action = 'claim';
CREATE INDEX comments_results ON comments (author) WHERE kind = 'result';
