"""Reads, checks and edits the text files that people write."""
