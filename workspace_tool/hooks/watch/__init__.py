"""`wsctl hook watch`: wait for something that concerns a session, and wake it."""
