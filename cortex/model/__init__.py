"""What an atom is, its hash, and what a dialect and a host must be able to do."""
