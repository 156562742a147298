"""Classifies changes, and keeps each atom's releases."""
