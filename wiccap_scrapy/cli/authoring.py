"""What the commands that write a rule share: checking where it goes, and saving it."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NoReturn

import typer
from w3lib.url import file_uri_to_path

from wiccap_scrapy.api.pages import Source
from wiccap_scrapy.atomic import replacing
from wiccap_scrapy.cli.common import refuse, say
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.start_url import relocated
from wiccap_scrapy.rule.text.editing import edited_file
from wiccap_scrapy.rule.writer import write_rule


def fail(message: str) -> NoReturn:
    say(message)
    raise typer.Exit(1)


def check_output(output: Path | None, inputs: Sequence[Source]) -> None:
    """Refuses an output that can't be written or is an input. Call it before the work, so that none is wasted."""
    if output is None:
        return
    try:
        if output.exists() and any(isinstance(path, Path) and output.samefile(path) for path in inputs):
            refuse(f"-o {output} would overwrite one of the inputs. Choose another name.")
        folder = next(parent for parent in (*output.resolve().parents, output) if parent.exists())
        is_special = output.exists() and not (output.is_file() and os.access(output, os.W_OK))
        if is_special or not folder.is_dir() or not os.access(folder, os.W_OK):
            refuse(f"-o {output} can't be written. Name a file in a folder that you can write to.")
    except OSError as error:
        refuse(f"-o {output} can't be written: {error.strerror}. Choose another name.")


def saved_files(pages: Iterable[Page]) -> list[Source]:
    return [Path(file_uri_to_path(page.url)) for page in pages if page.site_root]


def rule_name(output: Path | None) -> str:
    stem = "".join(filter(str.isprintable, output.stem)) if output else ""
    return stem.lstrip("_ ").strip() or "Site"


def moved_to(rule: Rule, output: Path | None) -> Rule:
    return relocated(rule, output) if output else rule


def save_rule(rule: Rule, output: Path | None, original: Rule | None = None) -> None:
    """Writes or prints the rule. If it is a change of `original`, that one's text is edited."""
    content = edited_file(original, rule) if original else write_rule(rule).encode()
    if output is None:
        sys.stdout.buffer.write(content)
        return
    try:
        with replacing(output) as file:
            file.write(content)
    except OSError as error:
        fail(f"Can't write {output}: {error.strerror}. Leave out -o to have the rule printed.")
    say(f"Wrote {output}.")
