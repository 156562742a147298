"""One open workspace: its state, its projects, and the rules in force."""
