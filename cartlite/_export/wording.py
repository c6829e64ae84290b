"""Names, levels and thresholds as short text."""

from collections.abc import Sequence

from cartlite._columns import Column


def one_line(name: object) -> str:
    """Return a user's name or level with line breaks and other invisible characters spelt out."""
    text = str(name)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def level_set(levels: Sequence[object], most: int | None = None) -> str:
    """Return ``{a, b}``, naming at `most` so many levels and counting the rest."""
    names = [one_line(level) for level in levels[:most]]
    if len(names) < len(levels):
        names.append(f"+{len(levels) - len(names)} more")
    return "{" + ", ".join(names) + "}"


def threshold_text(
    column: Column, below: float, threshold: float, above: float, decimals: int | None
) -> str:
    """Return a threshold, rounded no further than keeps it between `below` and `above`."""
    if column.kind != "number":
        return one_line(column.bound(threshold))
    return repr(threshold)
