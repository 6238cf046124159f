"""Files of start addresses, as people save them."""

import pytest

from wiccap_scrapy.crawl.starts import StartList
from wiccap_scrapy.errors import BadUsage

A, B = "https://shop.test/a?x=1,2;3", "https://shop.test/größe"


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    starts = StartList.of(tmp_path / name, "")
    return [starts.entry(position) for position in range(starts.count)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.txt", f"{A}\n{B}"),
        ("windows.txt", f"\ufeff{A}\r\n\r\n  {B}\xa0\r\n"),
        ("mac.txt", f"{A}\r{B}\r"),
        ("comments.txt", f"# Shops\n{A}  # the first\n#https://shop.test/off\n{B}\n{A}\n"),
        ("header.txt", f"URL\n{A}\n{B}\n"),
        ("typed.csv", f"url\n{A}\n{B}\n"),
        ("typed-bare.csv", f"{A}\n{B}\n"),
        ("quoted.csv", f'"url"\n"{A}"\n"{B}"\n'),
        ("columns.csv", f'name,url,note\n"Tea, green","{A}","two\nlines"\n,,\nCup,{B}\n'),
        ("bare.csv", f'"{A}",Tea\n{B},Cup\n'),
        ("semicolons.csv", f'sep=;\nPages to read;\n\nPreis, netto;Seite\n1,50;"{A}"\n2,00; {B}\n;\n'),
        ("images.csv", f'image,Link\nhttps://shop.test/1.png,"{A}"\n,{B}\n'),
        ("excel.txt", f"Name\tURL\r\nTea\t{A}\r\nCup\t{B}\r\n".encode("utf-16")),
        ("ansi.csv", f'name,url\nCaf\xe9,"{A}"\n'.encode("cp1252") + f"Cup,{B}".encode()),
    ],
)
def test_every_form_gives_the_same_addresses(tmp_path, name, content):
    assert read(tmp_path, name, content) == [(A, None), (B, None)]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("Cup,shop.test/b", "Start it with https://"),
        ("Cup,", "has no address"),
        ("Cup,file:///etc/hosts", "not a web address"),
        ("Cup,http://shop.test:port/", "Check its host and its port"),
        ("Cup,http://ann:secret@shop.test/", "has a user name"),
        ("Cup,http://shop.test/a,b", "double quotes"),
        ("Cup,http://shop.test/a http://shop.test/b", "several addresses"),
        ("Cup,http://shop.test/caf\xe9", "Save the file as UTF-8"),
    ],
)
def test_a_malformed_address_keeps_its_place(tmp_path, row, problem):
    first, second = read(tmp_path, "list.csv", f"name,url\n{row}\nTea,http://shop.test/\n".encode("cp1252"))
    assert first[1].startswith("Line 2 of list.csv") and problem in first[1]
    assert second == ("http://shop.test/", None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# Nothing yet\n", "has no address that can be fetched"),
        ("shop.test/a\n", "Line 1 of list.csv is not a web address"),
        (f"page,image\n{B},{B}\n", r"several columns \(page, image\)"),
        (f'url,name\n{B},"Tea\n{B}2,Cup\n', "Close its quote"),
        (b"PK\x03\x04\0\0", "not a text file"),
    ],
)
def test_an_unusable_file_is_refused(tmp_path, content, message):
    with pytest.raises(BadUsage, match=message):
        read(tmp_path, "list.csv", content)
