"""Live pages on demand, for the tools that decide what to fetch as they go."""
