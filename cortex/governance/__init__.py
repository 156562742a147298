"""Reads the rules in force, and judges events by them."""
