"""Goals: turn an approved plan into tasks that agents claim, record evidence for and complete."""
