-- The contract in force. `sources` says how its files looked when it was compiled.
CREATE TABLE contract (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    document TEXT NOT NULL,
    sources TEXT NOT NULL
);
