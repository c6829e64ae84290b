"""Splits of categorical columns: layouts offer `runs`, and `search` finds their best subset."""
