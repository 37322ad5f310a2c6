"""Direct messages: policy checks, rate limits, and the tmux paste that wakes an idle agent."""
