"""`wsctl dispatch`: start an agent in each repo that has mail and no session."""
