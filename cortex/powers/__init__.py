"""What an agent may do: one value, its order, and the difference between two sets."""
