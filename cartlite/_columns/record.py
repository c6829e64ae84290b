"""Columns as JSON values. The format is permanent; `Schema.to_record` describes it."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Any

from cartlite._columns.column import MICROSECOND, Column
from cartlite._columns.levels import Level, as_level

# What each kind stores beside its name.
_FIELDS = {
    "boolean": (),
    "integer": ("origin",),
    "category": ("levels",),
    "ordered": ("levels",),
    "date": (),
    "datetime": ("origin", "nanoseconds", "zoned"),
    "time": ("origin", "nanoseconds"),
    "duration": ("origin", "nanoseconds"),
}

# For levels that JSON cannot hold exactly: the tag, the way to text and the way back.
_TAGGED: dict[type, tuple[str, Callable[[Any], str], Callable[[str], Level]]] = {
    int: ("integer", str, int),
    float: ("float", str, float),
    bytes: ("bytes", bytes.hex, bytes.fromhex),
    date: ("date", date.isoformat, date.fromisoformat),
    datetime: ("datetime", datetime.isoformat, datetime.fromisoformat),
    time: ("time", time.isoformat, time.fromisoformat),
    timedelta: ("duration", lambda span: str(span // MICROSECOND), lambda n: int(n) * MICROSECOND),
}
_PARSERS = {tag: parse for tag, _, parse in _TAGGED.values()}


def write_column(column: Column) -> dict[str, Any]:
    """Return the record of a column that is not plain numbers."""
    fields = {
        "levels": [_write_level(level) for level in column.levels],
        "origin": str(column.origin),
        "nanoseconds": column.nanoseconds,
        "zoned": column.zoned,
    }
    return {"kind": column.kind} | {name: fields[name] for name in _FIELDS[column.kind]}


def read_column(record: dict[str, Any]) -> Column:
    """Return the column that a record describes. The caller checks that it writes back the same."""
    column = Column(
        record["kind"],
        tuple(as_level(_read_level(level)) for level in record.get("levels", ())),  # type: ignore[misc]
        int(record.get("origin", 0)),
        record.get("zoned") is True,
        record.get("nanoseconds") is True,
    )
    if len(set(column.levels) - {None}) < len(column.levels):
        raise ValueError("a column's levels are missing or repeated")
    if abs(column.origin) > 2 ** (64 if column.kind == "integer" else 63):
        raise ValueError("a column's origin is out of range")
    return column


def _write_level(level: Any) -> Any:
    if isinstance(level, str | bool):
        return level
    if isinstance(level, int | float) and -(2**53) <= level <= 2**53:
        return level
    tag, spell, _ = _TAGGED[type(level)]
    return {tag: spell(level)}


def _read_level(record: Any) -> Level:
    if not isinstance(record, dict):
        return record
    ((tag, text),) = record.items()
    return _PARSERS[tag](text)
