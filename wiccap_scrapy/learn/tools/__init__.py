"""The five assistant tools of the WICCAP paper. A span is a start and an end offset into `Page.source`."""
