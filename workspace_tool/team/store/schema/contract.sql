-- The current contract. `sources` has the time and size of its files when it was compiled.
CREATE TABLE contract (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    document TEXT NOT NULL,
    sources TEXT NOT NULL
);
