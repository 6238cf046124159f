"""The spider and its Scrapy components: the only place that does network I/O."""
