"""One crawl on many machines, through Redis. Only `choice` can be imported without the `cluster` extra."""
