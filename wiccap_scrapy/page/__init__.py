"""A page's source, tree and spans, and what a browser would make of its text, links and forms."""
