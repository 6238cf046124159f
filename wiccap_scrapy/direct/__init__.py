"""Turns a rule that was made on rendered pages into one that asks for the data directly, with no browser."""
