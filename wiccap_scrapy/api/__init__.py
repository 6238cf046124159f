"""The public functions, and the work that they share with the commands. Nothing here prints or exits."""

from wiccap_scrapy.api.extraction import Extraction, extract, extract_page
from wiccap_scrapy.api.rules import dump_rule, load_rule, parse_rule

__all__ = ["Extraction", "dump_rule", "extract", "extract_page", "load_rule", "parse_rule"]
