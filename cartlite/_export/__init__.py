"""Fitted trees as text, rules, pictures, SQL and files."""
