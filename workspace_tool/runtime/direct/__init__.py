"""Direct messages: their gates and budgets, and the paste that wakes an idle agent."""
