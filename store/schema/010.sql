-- Each occurrence of a plan counts its open copies, and each claim through a remote lists the clones.
-- Neither may read all that has ever been.
CREATE INDEX tasks_open_children ON tasks (parent) WHERE parent != '' AND state NOT IN ('done', 'canceled');
CREATE INDEX runs_clone ON runs (clone) WHERE outcome NOT IN ('skipped', 'missed');
