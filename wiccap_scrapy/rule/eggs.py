"""Unpacks the rules and saved sites in a project's egg, which Scrapyd leaves zipped."""

import hashlib
import os
import shutil
import zipfile
from pathlib import Path

from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.errors import RuleError, RuleProblem

_UNPACKED = Path(".wiccap", "eggs")


def unpacked(path: Path) -> Path:
    """Turns a path into an egg into one into a copy of the egg's data files. Any other stays as it is."""
    egg = next((part for part in path.parents if part.suffix == ".egg" and zipfile.is_zipfile(part)), None)
    if egg is None:
        return path
    try:
        copy = _copy_of(egg) / path.relative_to(egg)
    except OSError as error:
        message = f"Can't unpack the egg into {_UNPACKED.absolute()}: {error.strerror}. Make that folder writable."
        raise RuleError(str(path), [RuleProblem(0, message, Code.RULE_UNREADABLE)]) from None
    if not copy.exists():
        message = "The egg does not hold this. Add the rules to package_data in setup.py, and deploy again."
        raise RuleError(str(path), [RuleProblem(0, message, Code.RULE_UNREADABLE)])
    return copy


def _copy_of(egg: Path) -> Path:
    """Returns a folder of the egg's data files. It is named after them, so new code alone makes no new copy."""
    with zipfile.ZipFile(egg) as archive:
        names = sorted(name for name in archive.namelist() if not name.endswith((".py", ".pyc")))
        names = [name for name in names if not name.startswith("EGG-INFO/")]
        content = repr([(name, hashlib.sha256(archive.read(name)).digest()) for name in names])
        copy = _UNPACKED.absolute() / hashlib.sha256(content.encode()).hexdigest()[:16]
        if not copy.exists():
            draft = copy.with_suffix(f".{os.getpid()}.tmp")
            try:
                draft.mkdir(parents=True, exist_ok=True)
                archive.extractall(draft, names)
                draft.rename(copy)
            except OSError:
                shutil.rmtree(draft, ignore_errors=True)
                if not copy.exists():  # Else another job was quicker.
                    raise
    return copy
