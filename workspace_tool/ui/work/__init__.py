"""The live page's Work view: sessions, dispatch runs and goals. Nothing here writes."""
