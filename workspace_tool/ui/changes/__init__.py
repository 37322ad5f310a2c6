"""The Changes view: the results of `change status`, `change plan` and `messages tally`."""
