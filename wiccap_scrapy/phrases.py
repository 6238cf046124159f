"""Small pieces of the messages that people read."""


def counted(count: int, noun: str, ending: str = "s") -> str:
    return f"{count:,} {noun}{ending * (count != 1)}"


def clipped(text: str, width: int) -> str:
    """At most `width` characters, the last of which marks a cut."""
    return text if len(text) <= width else f"{text[: width - 1]}…"
