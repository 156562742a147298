"""Tells what people wrote in an `AGENTS.md` from the blocks that Cortex keeps there."""

BEGIN = "<!-- cortex:begin"
END = "<!-- cortex:end"


def unmarked_lines(text: str) -> list[tuple[int, str]]:
    """The lines outside the blocks, each with its number. A block that never ends is no block."""
    kept: list[tuple[int, str]] = []
    opened_at, follows_block = None, False
    for number, line in enumerate(text.split("\n"), 1):
        if opened_at is None and line.startswith(BEGIN):
            opened_at = len(kept)
        if opened_at is not None and line.startswith(END):
            del kept[opened_at:]
            opened_at, follows_block = None, True
        # A block between two paragraphs must leave one gap, as there was before it came.
        elif line.strip() or not follows_block or (kept and kept[-1][1].strip()):
            kept.append((number, line))
            follows_block = False
    return kept
