"""Compares a run with an earlier one: drift, change feeds and recordings."""
