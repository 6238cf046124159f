"""Rule tests: recorded pages, replayed against recorded output."""
