"""Dated output paths, such as news/{date}.json."""

import re
from datetime import datetime

from wiccap_scrapy.rule.errors import suggest

_PLACE = re.compile(r"\{([^{}:]*)(?::([^{}]*))?\}")
_NAMES = ("{job}", "{run}", "{date}", "{time}")
_DATE_FORMAT = re.compile(r"(?:%[YymdHMSjGVuaAbBz]|[^%])+")


def fill(template: str, job: str, run: str, moment: datetime) -> str:
    values = {"job": job, "run": run, "date": f"{moment:%Y-%m-%d}", "time": f"{moment:%H%M%S}"}
    return _PLACE.sub(lambda place: moment.strftime(place[2]) if place[2] else values[place[1]], template)


def checked_template(template: str) -> str:
    for place in _PLACE.finditer(template):
        if (name := f"{{{place[1]}}}") not in _NAMES:
            raise ValueError(f"There is no {place[0]}. {suggest(name, _NAMES)}")
        if place[2] is not None and (name != "{date}" or not _DATE_FORMAT.fullmatch(place[2])):
            raise ValueError(f"{place[0]} has a bad format. Only {{date}} takes one, as in {{date:%Y/%m/%d-%H%M}}.")
    if re.search("[{}%]", _PLACE.sub("", template)):
        raise ValueError(f"{template} has a stray {{, }} or %. Write a date as {{date}} or {{date:%Y%m%d}}.")
    if re.search("[,\0]", template) or not template.strip():
        raise ValueError(f'{template!r} is not one path. Give several as a list: ["a.json", "a.xml"].')
    return template.strip()
