-- One row for each accepted direct message. Every rate limit is counted from these rows.
-- `turn` is the sender's turn. `state` is how far delivery is known to have progressed.
CREATE TABLE direct (
    event INTEGER PRIMARY KEY REFERENCES events (id),
    at REAL NOT NULL,
    agent TEXT NOT NULL REFERENCES agents (key),
    session TEXT NOT NULL REFERENCES sessions (id),
    turn INTEGER NOT NULL,
    target_agent TEXT NOT NULL REFERENCES agents (key),
    target TEXT NOT NULL REFERENCES sessions (id),
    pasted INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'told', 'delivered'))
);
CREATE INDEX direct_by_time ON direct (agent, at);
CREATE INDEX direct_by_turn ON direct (session, turn);
