-- Where each plan was last compiled from. `file` is from the tree's root, if it is inside.
CREATE TABLE plans (
    id TEXT PRIMARY KEY,
    file TEXT NOT NULL,
    digest TEXT NOT NULL
) WITHOUT ROWID;

-- `key` and `short_key` are the id, and its last part, as names are compared.
CREATE TABLE goals (
    id TEXT NOT NULL UNIQUE,
    key TEXT NOT NULL UNIQUE,
    short_key TEXT NOT NULL,
    plan TEXT NOT NULL REFERENCES plans (id),
    kind TEXT NOT NULL,
    parent TEXT REFERENCES goals (id),
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    repo TEXT,
    validations TEXT NOT NULL,
    evidence TEXT NOT NULL,
    planned INTEGER NOT NULL,
    dropped INTEGER NOT NULL,
    position INTEGER NOT NULL,
    stage TEXT NOT NULL,
    leaf INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    paused INTEGER NOT NULL,
    blocked TEXT,
    assignee TEXT,
    session TEXT REFERENCES sessions (id),
    holder TEXT,
    attempt INTEGER NOT NULL,
    free_at REAL NOT NULL,
    note TEXT,
    completed_by TEXT,
    finished_at REAL,
    CHECK ((session IS NOT NULL) = (stage IN ('claimed', 'release_requested')))
);
CREATE INDEX goals_by_short_key ON goals (short_key);
CREATE INDEX goals_by_plan ON goals (plan, position);
CREATE INDEX goals_by_parent ON goals (parent, stage);
CREATE INDEX goals_held ON goals (session) WHERE session IS NOT NULL;

-- The next goal to claim is the first entry of one of these. `free_at` is 0 without a holder, so
-- goals that no one has come before those whose lease ran out.
CREATE INDEX goals_offered_in_repo ON goals (repo, free_at, plan, position)
WHERE stage IN ('open', 'claimed', 'release_requested')
    AND leaf AND NOT waiting AND NOT paused AND blocked IS NULL AND assignee IS NULL;
CREATE INDEX goals_offered_to_agent ON goals (assignee, free_at, plan, position)
WHERE stage IN ('open', 'claimed', 'release_requested')
    AND leaf AND NOT waiting AND NOT paused AND blocked IS NULL AND assignee IS NOT NULL;

-- A lease does not outlast its session.
CREATE TRIGGER goals_holder_left AFTER UPDATE OF left_at ON sessions WHEN NEW.left_at IS NOT NULL
BEGIN UPDATE goals SET free_at = min(free_at, NEW.left_at) WHERE session = NEW.id; END;

-- Only a goal's own dependencies. Copying its parents' too would grow with the square of a plan.
CREATE TABLE goal_needs (
    goal TEXT NOT NULL REFERENCES goals (id),
    needs TEXT NOT NULL REFERENCES goals (id),
    PRIMARY KEY (goal, needs)
) WITHOUT ROWID;
CREATE INDEX goal_needs_reversed ON goal_needs (needs);

-- Each session's last attempt at a goal, to tell one that was superseded from a stranger.
CREATE TABLE goal_attempts (
    goal TEXT NOT NULL REFERENCES goals (id),
    session TEXT NOT NULL REFERENCES sessions (id),
    attempt INTEGER NOT NULL,
    PRIMARY KEY (goal, session)
) WITHOUT ROWID;

CREATE TABLE goal_entries (
    goal TEXT NOT NULL REFERENCES goals (id),
    name TEXT NOT NULL,
    ref TEXT NOT NULL,
    holder TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX goal_entries_by_goal ON goal_entries (goal);

-- One event, such as a compile, is in the history of every goal that it changed.
CREATE TABLE goal_events (
    goal TEXT NOT NULL REFERENCES goals (id),
    event INTEGER NOT NULL REFERENCES events (id),
    PRIMARY KEY (goal, event)
) WITHOUT ROWID;
