"""Runs the jobs of a schedule file, here or on Scrapyd, and keeps their history."""
