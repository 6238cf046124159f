"""`-a db=`: a table for each repeating Record, in SQLite or PostgreSQL."""
