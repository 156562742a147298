"""Other repositories that releases are taken from."""
