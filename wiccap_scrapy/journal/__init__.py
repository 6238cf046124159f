"""Keeps a run's pending work and its rows."""
