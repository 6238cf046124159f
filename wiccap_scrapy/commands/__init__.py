"""Scrapy commands, for the COMMANDS_MODULE setting."""
