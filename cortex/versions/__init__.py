"""Classifies changes, and works out the next version of each atom."""
