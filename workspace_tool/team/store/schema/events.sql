CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    channel TEXT NOT NULL,
    kind TEXT NOT NULL,
    sender TEXT NOT NULL,
    body TEXT NOT NULL,
    agent TEXT REFERENCES agents (key),
    session TEXT REFERENCES sessions (id),
    subject TEXT,
    reply_to INTEGER REFERENCES events (id),
    key TEXT,
    data TEXT NOT NULL DEFAULT '{}'
);
CREATE INDEX events_by_channel ON events (channel, id);
CREATE INDEX events_by_subject ON events (subject, id) WHERE subject IS NOT NULL;
CREATE UNIQUE INDEX events_by_key ON events (key, ifnull(agent, '')) WHERE key IS NOT NULL;

CREATE TRIGGER events_not_updated BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'events cannot be changed'); END;
CREATE TRIGGER events_not_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'events cannot be changed'); END;
-- REPLACE deletes rows without running the trigger above.
CREATE TRIGGER events_not_replaced BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE id = NEW.id)
    OR EXISTS (SELECT 1 FROM events WHERE key = NEW.key AND agent IS NEW.agent)
BEGIN SELECT RAISE(ABORT, 'events cannot be changed'); END;

CREATE TABLE deliveries (
    event INTEGER NOT NULL REFERENCES events (id),
    session TEXT NOT NULL REFERENCES sessions (id),
    state TEXT NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'read', 'withdrawn')),
    PRIMARY KEY (event, session)
) WITHOUT ROWID;
CREATE INDEX deliveries_waiting ON deliveries (session, event) WHERE state = 'waiting';

-- Every read reports the number of unread events, so it is stored rather than counted.
CREATE TRIGGER deliveries_added AFTER INSERT ON deliveries WHEN NEW.state = 'waiting'
BEGIN UPDATE sessions SET waiting = waiting + 1 WHERE id = NEW.session; END;
CREATE TRIGGER deliveries_moved AFTER UPDATE OF state ON deliveries
BEGIN
    UPDATE sessions SET waiting = waiting + (NEW.state = 'waiting') - (OLD.state = 'waiting')
    WHERE id = NEW.session;
END;
