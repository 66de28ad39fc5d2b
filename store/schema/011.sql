-- The branch's commits. Git has all else about them.
CREATE TABLE commits (
  n      INTEGER PRIMARY KEY,  -- the place in `git log`, from 1 for its last line, without holes
  hash   BLOB NOT NULL,
  at     INTEGER NOT NULL,     -- the author's date
  action TEXT NOT NULL,
  others INTEGER NOT NULL,     -- git.Step.Others
  above  INTEGER               -- the highest n among its parents, if that is above its own
);
-- Also finds a commit by its hash. An index of hashes would be larger, and be written all over.
CREATE INDEX commits_at ON commits (at, substr(hash, 1, 2));
CREATE INDEX commits_above ON commits (above) WHERE above IS NOT NULL;
CREATE INDEX commits_migrate ON commits (n) WHERE action = 'migrate';

-- The commits of each task.
CREATE TABLE touches (
  task    TEXT NOT NULL,     -- an id, or a slash and the path of a file that had none
  nth     INTEGER NOT NULL,  -- from 1, in the order of n, without holes
  n       INTEGER NOT NULL,
  created INTEGER NOT NULL,  -- the nth of the task's latest `create` so far, or 0
  vacated TEXT NOT NULL,     -- the path that the task's file left in this commit, or ''
  PRIMARY KEY (task, nth)
) WITHOUT ROWID;
CREATE INDEX touches_commit ON touches (n);
CREATE INDEX touches_vacated ON touches (task) WHERE vacated != '';
DELETE FROM meta WHERE key = 'receipts';

-- The date of started in the zone that meta names, in days since 1970.
ALTER TABLE runs ADD COLUMN day INTEGER NOT NULL DEFAULT 0;
DROP INDEX runs_task;
CREATE INDEX runs_task ON runs (task, started);
CREATE INDEX runs_agent ON runs (agent, started);
CREATE INDEX runs_ended ON runs (ended);
CREATE INDEX runs_skipped ON runs (started) WHERE outcome IN ('skipped', 'missed');

-- Each run as a row of run_sums. Cost is in whole nanodollars, so that it adds up and comes off exactly.
CREATE VIEW run_parts AS SELECT day, task, agent, clone, outcome, 1 AS n, coalesce(tokens_in, 0) AS tokens_in, coalesce(tokens_out, 0) AS tokens_out,
  round(coalesce(cost_usd, 0) * 1e9) AS cost, round(coalesce(cost_usd, 0) * 1e9) * estimated AS estimate, seq, id, started, ended FROM runs;

CREATE TABLE run_sums (
  day INTEGER NOT NULL, task TEXT NOT NULL, agent TEXT NOT NULL, clone TEXT NOT NULL, outcome TEXT NOT NULL,
  n INTEGER NOT NULL, tokens_in INTEGER NOT NULL, tokens_out INTEGER NOT NULL, cost REAL NOT NULL, estimate REAL NOT NULL,
  PRIMARY KEY (day, task, agent, clone, outcome)
) WITHOUT ROWID;
-- The same rows by task, so that adding them up needs no sorting and no second look.
CREATE INDEX run_sums_task ON run_sums (task, agent, day, clone, outcome, n, tokens_in, tokens_out, cost, estimate);
INSERT INTO run_sums SELECT day, task, agent, clone, outcome, count(*), total(tokens_in), total(tokens_out), total(cost), total(estimate)
  FROM run_parts GROUP BY day, task, agent, clone, outcome;

-- Inserting here adds a run to its sum, or with the sign -1 takes it off.
CREATE VIEW tally (sign, day, task, agent, clone, outcome, tokens_in, tokens_out, cost_usd, estimated) AS VALUES (0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
CREATE TRIGGER tally_insert INSTEAD OF INSERT ON tally BEGIN
  INSERT INTO run_sums VALUES (new.day, new.task, new.agent, new.clone, new.outcome, new.sign,
    new.sign * coalesce(new.tokens_in, 0), new.sign * coalesce(new.tokens_out, 0),
    new.sign * round(coalesce(new.cost_usd, 0) * 1e9), new.sign * round(coalesce(new.cost_usd, 0) * 1e9) * new.estimated)
  ON CONFLICT DO UPDATE SET n = n + excluded.n, tokens_in = tokens_in + excluded.tokens_in, tokens_out = tokens_out + excluded.tokens_out,
    cost = cost + excluded.cost, estimate = estimate + excluded.estimate;
  DELETE FROM run_sums WHERE new.sign < 0 AND (day, task, agent, clone, outcome, n) = (new.day, new.task, new.agent, new.clone, new.outcome, 0);
END;
CREATE TRIGGER runs_insert AFTER INSERT ON runs BEGIN
  INSERT INTO tally VALUES (1, new.day, new.task, new.agent, new.clone, new.outcome, new.tokens_in, new.tokens_out, new.cost_usd, new.estimated);
END;
CREATE TRIGGER runs_update AFTER UPDATE OF day, outcome ON runs BEGIN
  INSERT INTO tally VALUES (-1, old.day, old.task, old.agent, old.clone, old.outcome, old.tokens_in, old.tokens_out, old.cost_usd, old.estimated);
  INSERT INTO tally VALUES (1, new.day, new.task, new.agent, new.clone, new.outcome, new.tokens_in, new.tokens_out, new.cost_usd, new.estimated);
END;
CREATE TRIGGER runs_delete AFTER DELETE ON runs BEGIN
  INSERT INTO tally VALUES (-1, old.day, old.task, old.agent, old.clone, old.outcome, old.tokens_in, old.tokens_out, old.cost_usd, old.estimated);
END;
