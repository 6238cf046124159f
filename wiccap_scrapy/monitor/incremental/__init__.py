"""Incremental runs: what the last good run read stands in for the pages that need not be fetched again."""
