"""Reads trees of files from disk and from git, and writes to disk safely."""
