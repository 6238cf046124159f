"""Turns a run's rows into items, a tree, files and a verdict."""
