"""Compares two states for a reviewer, and decides whether a check passes."""
