"""What learn, infer, discover, repair, drift and the wizard need to know about a page. No I/O."""
