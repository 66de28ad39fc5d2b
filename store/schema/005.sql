-- What a reset drops is read from git.
DROP TABLE landings;
