"""Joins the drift check and the change feed to a run."""
