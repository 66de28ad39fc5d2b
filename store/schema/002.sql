-- Files that are indexed already may hold another tool's keys or words.
INSERT OR REPLACE INTO meta SELECT 'reread', 'owed' WHERE EXISTS (SELECT 1 FROM files);
