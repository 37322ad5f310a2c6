"""From a change to its release: `change status`, `accept`, `fix` and `plan`.

`model` reads the change and what it reaches. `status` gathers the facts about each dependant, and
`rules` turns them into its state. `messages tally` and the page ask the same two modules.
"""
