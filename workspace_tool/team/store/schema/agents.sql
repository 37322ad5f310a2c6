-- `enabled`, `listening` and `reply` are the effective switches. Only `apply_agent_policy` sets them.
CREATE TABLE agents (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    repo TEXT NOT NULL,
    roles TEXT NOT NULL,
    override TEXT NOT NULL,
    suspended INTEGER NOT NULL,
    enabled INTEGER NOT NULL,
    listening INTEGER NOT NULL,
    reply INTEGER NOT NULL,
    off_since INTEGER
) WITHOUT ROWID;

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL REFERENCES agents (key),
    handle TEXT NOT NULL,
    handle_key TEXT NOT NULL UNIQUE,
    token_hash TEXT NOT NULL UNIQUE,
    joined_at REAL NOT NULL,
    seen_at REAL NOT NULL,
    left_at REAL,
    idle_since REAL,
    turns INTEGER NOT NULL DEFAULT 0,
    in_turn INTEGER NOT NULL DEFAULT 0,
    input_mark INTEGER,
    host_session TEXT,
    host TEXT,
    process TEXT,
    pane TEXT,
    waiting INTEGER NOT NULL DEFAULT 0,
    told_through INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX sessions_present ON sessions (handle_key) WHERE left_at IS NULL;
CREATE INDEX sessions_by_agent ON sessions (agent, left_at);
CREATE INDEX sessions_by_host ON sessions (host_session) WHERE host_session IS NOT NULL;
