"""The Scrapy project of this repository, and of `wiccap run`."""

BOT_NAME = "wiccap"
ADDONS = {"wiccap_scrapy.Addon": 0}
COMMANDS_MODULE = "wiccap_scrapy.commands"
