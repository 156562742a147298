"""Answers the events of an agent's hook.

The hook runs before every tool call. What `answer` imports must stay light: no `Workspace`,
catalogue, YAML or git until a cache turns out to be stale.
"""
