"""Finds the atoms of many repositories, and traces each to the release that it comes from."""
