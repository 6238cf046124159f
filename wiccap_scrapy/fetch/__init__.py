"""Page sources and secrets: the parts of fetching that need no Scrapy."""
