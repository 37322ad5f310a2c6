"""Agent hosts: install wsctl into them, wake their sessions, and start them for mail."""
