"""Mends a rule after a redesign, and tells what has moved from what is gone."""
