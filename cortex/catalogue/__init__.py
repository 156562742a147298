"""Finds the atoms of a tree, gives them ids and links them to one another."""
