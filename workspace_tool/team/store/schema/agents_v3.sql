-- Version 3: an agent's switches in the channels other than the lobby, as JSON.
ALTER TABLE agents ADD COLUMN channels TEXT NOT NULL DEFAULT '{}';
