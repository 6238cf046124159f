"""Scrapy's feed exports, made to keep this spider's promises."""
