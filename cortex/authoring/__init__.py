"""Adopts, creates, moves, edits and releases atoms."""
