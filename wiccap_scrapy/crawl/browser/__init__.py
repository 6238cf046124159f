"""Renders links in Chromium. Only `options` is imported for a rule that has no rendered link."""
