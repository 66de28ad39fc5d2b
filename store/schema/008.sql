-- An alert's remedy, as JSON, for each front end to word.
ALTER TABLE alerts ADD COLUMN remedy TEXT NOT NULL DEFAULT '{}';
