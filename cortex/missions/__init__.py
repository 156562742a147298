"""Contracts, their ODMs (work orders) and tasks, and the moves that each may make."""
