"""Tells whether a compressed body has its end. Scrapy's decompression keeps quiet about one that has not."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

from wiccap_scrapy.crawl._compat import brotli, zstd

_GZIP, _ZLIB, _RAW_DEFLATE = 31, 15, -15


def is_stream_whole(encoding: bytes, packed: bytes, unpacked: bytes) -> bool:
    """Whether `packed`, which Scrapy has decompressed within its size limit, runs to the end of its stream."""
    if unpacked[-20:].rstrip().endswith(b"</html>"):
        return True
    match encoding.rpartition(b",")[2].strip().lower():
        case b"gzip" | b"x-gzip":
            ends_with_length = packed.endswith((len(unpacked) % 2**32).to_bytes(4, "little"))
            return bool(unpacked and ends_with_length) or _ends(packed, partial(zlib.decompressobj, _GZIP), b"\x1f\x8b")
        case b"deflate":
            return any(_ends(packed, partial(zlib.decompressobj, bits)) for bits in (_ZLIB, _RAW_DEFLATE))
        case b"br":
            decompressor = brotli.Decompressor()
            decompressor.process(packed)
            return bool(decompressor.is_finished())
        case b"zstd":
            return _ends(packed, zstd.ZstdDecompressor, b"\x28\xb5\x2f\xfd")
    return True


def _ends(packed: bytes, new_decompressor: Callable[[], Any], magic: bytes | None = None) -> bool:
    """Whether the stream ends, as do any further ones that follow it and begin with `magic`."""
    while True:
        decompressor = new_decompressor()
        try:
            decompressor.decompress(packed)
        except (zlib.error, zstd.ZstdError):
            return False
        packed = decompressor.unused_data
        if not (decompressor.eof and magic and packed.startswith(magic)):
            return bool(decompressor.eof)
