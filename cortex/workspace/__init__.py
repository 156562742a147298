"""The public `Workspace`, which every door calls. It owns the clock and the transactions."""
