"""Publishes a workspace as a static site."""
