"""Measurements on real files. They print figures; the tests assert behaviour."""
