"""The records of what each project has installed."""
