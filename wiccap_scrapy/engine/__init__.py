"""Compiles a rule and evaluates it on one page. No I/O."""
