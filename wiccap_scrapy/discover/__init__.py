"""From a start page to a rule for the whole site. Pages come through a callable, so there is no I/O here."""
