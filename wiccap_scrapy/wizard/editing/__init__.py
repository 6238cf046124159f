"""Changes to a rule, as the wizard makes them. No I/O."""
