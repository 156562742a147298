"""Stores, recalls, revises and exchanges notes, and holds sessions."""
