"""Installs releases for a host, pins them in a project, and follows their drift."""
