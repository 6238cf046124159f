"""Infers the fields of detail pages, each of which is about one thing."""
