"""Where a paged list goes next, and whether there is evidence that it has ended."""

from wiccap_scrapy.engine.paging.by_button import ButtonTurn
from wiccap_scrapy.engine.paging.by_link import LinkTurn
from wiccap_scrapy.engine.paging.marks import Marks, marks
from wiccap_scrapy.engine.paging.turn import Turn

__all__ = ["ButtonTurn", "LinkTurn", "Marks", "Turn", "marks"]
