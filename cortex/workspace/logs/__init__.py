"""What the changelog is made of.

Each module here has a `SCOPE`, and `entries(context, state)`, which gives all of its `LogEntry`s.
Of two with the same time, the one given first is shown first.
"""
