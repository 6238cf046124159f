"""Learns a rule from example values."""
