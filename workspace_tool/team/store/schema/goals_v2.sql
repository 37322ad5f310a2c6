-- Version 2: reviews, failed evidence, reopened work, and tasks that wait for a request.
ALTER TABLE goals ADD COLUMN review INTEGER NOT NULL DEFAULT 0;
ALTER TABLE goals ADD COLUMN request INTEGER NOT NULL DEFAULT 0;
ALTER TABLE goals ADD COLUMN request_from TEXT;
ALTER TABLE goals ADD COLUMN request_id TEXT;
ALTER TABLE goals ADD COLUMN reopened_upstream TEXT NOT NULL DEFAULT '';
ALTER TABLE goal_entries ADD COLUMN failed INTEGER NOT NULL DEFAULT 0;

CREATE INDEX goals_unsent ON goals (request_from)
WHERE request AND request_id IS NULL AND stage = 'open'
    AND NOT waiting AND NOT paused AND blocked IS NULL;

-- One row for each request that a goal waits for, until it is answered or withdrawn. `repo` is its
-- sender. A request task's row is written before the send, with the `key` and the text that make
-- the send repeatable, and gets its `request_id` afterwards. `block --on` writes a row with no key.
CREATE TABLE goal_requests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    goal TEXT NOT NULL REFERENCES goals (id),
    repo TEXT NOT NULL,
    request_id TEXT,
    key TEXT,
    target TEXT NOT NULL DEFAULT '',
    subject TEXT NOT NULL DEFAULT '',
    body TEXT NOT NULL DEFAULT ''
);
