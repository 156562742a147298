"""Finds near copies, by their words and by their meaning."""
