"""Changes a rule's text as a person would: only where the rule has changed."""
