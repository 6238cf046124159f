"""Infers the rule of a list page: its main lists, their fields, and its own heading and introduction."""
