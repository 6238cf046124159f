"""The rule tree, with its XML reader, writer and schema."""
