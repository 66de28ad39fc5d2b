-- What has happened here, in order. Ids have no holes, and only the oldest rows are ever deleted.
CREATE TABLE feed (
  id     INTEGER PRIMARY KEY,
  at     INTEGER NOT NULL,
  task   TEXT NOT NULL,  -- '' for the board as a whole
  action TEXT NOT NULL,
  actor  TEXT NOT NULL,
  was    TEXT NOT NULL,
  status TEXT NOT NULL,
  run    TEXT NOT NULL
);
-- Tells this feed from that of a database which was lost.
INSERT OR REPLACE INTO meta VALUES ('feed', lower(hex(randomblob(6))));

-- The task on which the creator worked. The column run may now name a pulled claim too.
ALTER TABLE delegated ADD COLUMN origin TEXT NOT NULL DEFAULT '';
UPDATE delegated SET origin = coalesce((SELECT runs.task FROM runs WHERE runs.id = delegated.run), '');
CREATE INDEX delegated_task ON delegated (task);
