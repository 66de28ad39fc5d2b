-- The path of the page that holds a comment which has left its task's file, or ''. place is then its order there.
ALTER TABLE comments ADD COLUMN page TEXT NOT NULL DEFAULT '';
CREATE INDEX comments_page ON comments (task, page);
