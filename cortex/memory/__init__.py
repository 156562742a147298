"""Notes: their kinds and files, what has been done to them, and how vivid they are."""
