-- The run's program did not report all of its tokens and cost.
ALTER TABLE runs ADD COLUMN estimated INTEGER NOT NULL DEFAULT 0;
