-- run_sums without the tasks, of which a recurring plan makes new ones all the time.
CREATE TABLE run_days (
  day INTEGER NOT NULL, agent TEXT NOT NULL, clone TEXT NOT NULL, outcome TEXT NOT NULL,
  n INTEGER NOT NULL, tokens_in INTEGER NOT NULL, tokens_out INTEGER NOT NULL, cost REAL NOT NULL, estimate REAL NOT NULL,
  PRIMARY KEY (day, agent, clone, outcome)
) WITHOUT ROWID;
INSERT INTO run_days SELECT day, agent, clone, outcome, sum(n), total(tokens_in), total(tokens_out), total(cost), total(estimate)
  FROM run_sums GROUP BY day, agent, clone, outcome;

-- Ranks the tasks. It leaves out skipped and missed occurrences.
CREATE TABLE run_tasks (task TEXT PRIMARY KEY, n INTEGER NOT NULL, cost REAL NOT NULL, tokens_in INTEGER NOT NULL, tokens_out INTEGER NOT NULL, estimate REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX run_tasks_cost ON run_tasks (cost, n);
INSERT INTO run_tasks SELECT task, sum(n), total(cost), total(tokens_in), total(tokens_out), total(estimate)
  FROM run_sums WHERE outcome NOT IN ('skipped', 'missed') GROUP BY task;

-- Inserting here adds a row of run_parts to its three sums, or with all its amounts negative takes it off.
DROP TRIGGER runs_insert;
DROP TRIGGER runs_update;
DROP TRIGGER runs_delete;
DROP VIEW tally;
CREATE VIEW tally AS SELECT * FROM run_sums;
CREATE TRIGGER tally_insert INSTEAD OF INSERT ON tally BEGIN
  INSERT INTO run_sums VALUES (new.day, new.task, new.agent, new.clone, new.outcome, new.n, new.tokens_in, new.tokens_out, new.cost, new.estimate)
  ON CONFLICT DO UPDATE SET n = n + new.n, tokens_in = tokens_in + new.tokens_in, tokens_out = tokens_out + new.tokens_out,
    cost = cost + new.cost, estimate = estimate + new.estimate;
  INSERT INTO run_days VALUES (new.day, new.agent, new.clone, new.outcome, new.n, new.tokens_in, new.tokens_out, new.cost, new.estimate)
  ON CONFLICT DO UPDATE SET n = n + new.n, tokens_in = tokens_in + new.tokens_in, tokens_out = tokens_out + new.tokens_out,
    cost = cost + new.cost, estimate = estimate + new.estimate;
  INSERT INTO run_tasks SELECT new.task, new.n, new.cost, new.tokens_in, new.tokens_out, new.estimate WHERE new.outcome NOT IN ('skipped', 'missed')
  ON CONFLICT DO UPDATE SET n = n + new.n, tokens_in = tokens_in + new.tokens_in, tokens_out = tokens_out + new.tokens_out,
    cost = cost + new.cost, estimate = estimate + new.estimate;
  DELETE FROM run_sums WHERE new.n < 0 AND (day, task, agent, clone, outcome, n) = (new.day, new.task, new.agent, new.clone, new.outcome, 0);
  DELETE FROM run_days WHERE new.n < 0 AND (day, agent, clone, outcome, n) = (new.day, new.agent, new.clone, new.outcome, 0);
  DELETE FROM run_tasks WHERE new.n < 0 AND task = new.task AND n = 0;
END;
CREATE TRIGGER runs_insert AFTER INSERT ON runs BEGIN
  INSERT INTO tally SELECT day, task, agent, clone, outcome, 1, tokens_in, tokens_out, cost, estimate FROM run_parts WHERE seq = new.seq;
END;
CREATE TRIGGER runs_updating BEFORE UPDATE OF day, outcome ON runs BEGIN
  INSERT INTO tally SELECT day, task, agent, clone, outcome, -1, -tokens_in, -tokens_out, -cost, -estimate FROM run_parts WHERE seq = old.seq;
END;
CREATE TRIGGER runs_update AFTER UPDATE OF day, outcome ON runs BEGIN
  INSERT INTO tally SELECT day, task, agent, clone, outcome, 1, tokens_in, tokens_out, cost, estimate FROM run_parts WHERE seq = new.seq;
END;
CREATE TRIGGER runs_delete BEFORE DELETE ON runs BEGIN
  INSERT INTO tally SELECT day, task, agent, clone, outcome, -1, -tokens_in, -tokens_out, -cost, -estimate FROM run_parts WHERE seq = old.seq;
END;
