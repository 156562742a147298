"""The catalogue's records, and the history that they add up to."""
