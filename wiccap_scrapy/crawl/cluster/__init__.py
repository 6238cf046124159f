"""One crawl on many machines, through Redis. Importing its modules needs the `cluster` extra."""
