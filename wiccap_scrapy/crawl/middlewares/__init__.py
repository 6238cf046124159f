"""The downloader middlewares and the cache policy of the spider."""
