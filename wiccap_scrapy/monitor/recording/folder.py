"""A recording on disk: recording.json lists the requests, pages/ has the answers, expected.json the tree."""

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from wiccap_scrapy.atomic import replacing
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.monitor.recording.model import Exchange, RecordedPage, Recording
from wiccap_scrapy.output.spool import encode_json

FORMAT_VERSION = 1
INDEX, EXPECTED, PAGES = "recording.json", "expected.json", "pages"


class Unusable(ValueError):
    """There is no recording that this version can replay."""


class Damaged(Unusable):
    """The recording can't be read, so a new one may take its place."""


def load(folder: Path) -> Recording:
    index = _read_json(folder / INDEX)
    try:
        if index["version"] > FORMAT_VERSION:
            raise Unusable(
                f"{folder} has format {index['version']}, and this wiccap reads up to {FORMAT_VERSION}. "
                "Upgrade wiccap-scrapy."
            )
        exchanges = {entry["id"]: _exchange(entry, folder) for entry in index["requests"]}
        arguments = {name: str(value) for name, value in index["arguments"].items()}
        return Recording(str(index["start"]), arguments, int(index["max_pages"]), exchanges)
    except Unusable:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise _damaged(folder / INDEX, f"an entry is missing or wrong ({error})") from None


def load_expected(folder: Path) -> Any:
    return _read_json(folder / EXPECTED)


def save_expected(folder: Path, tree: Any) -> None:
    with replacing(folder / EXPECTED) as file:
        file.write(_json(tree))


def save(folder: Path, recording: Recording) -> None:
    """Replaces the old recording once the new one is all on disk. The user's own files in the folder stay."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", dir=folder.parent))
    new, old = work / "new", work / "old"
    try:
        if folder.exists():
            ours = [INDEX, EXPECTED, PAGES]
            shutil.copytree(folder, new, symlinks=True, ignore=lambda at, _: ours if Path(at) == folder else [])
        _write(new, recording)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(work, ignore_errors=True)


def _write(folder: Path, recording: Recording) -> None:
    (folder / PAGES).mkdir(parents=True)
    requests = []
    for name, exchange in sorted(recording.exchanges.items(), key=lambda entry: (entry[1].url, entry[0])):
        entry: dict[str, Any] = {"url": exchange.url, "method": exchange.method, "id": name}
        if isinstance(answer := exchange.answer, RecordedPage):
            path = re.sub(r"^\w+://[^/]*|\.html?$", "", exchange.url.lower())
            file = f"{'-'.join(re.findall('[a-z0-9]+', path))[-48:].lstrip('-') or 'index'}-{name[:10]}.{answer.kind}"
            (folder / PAGES / file).write_bytes(answer.text.encode("utf-8", "replace"))
            entry |= {"page": file, "encoding": answer.encoding}
            entry |= {"final_url": answer.url} if answer.url != exchange.url else {}
        else:
            entry |= {"error": answer.reason, "status": answer.status} if answer.reason else {"left_out": True}
        requests.append(entry)
    about = {"start": recording.start, "arguments": recording.arguments, "max_pages": recording.max_pages}
    (folder / INDEX).write_bytes(_json({"version": FORMAT_VERSION, **about, "requests": requests}))
    (folder / EXPECTED).write_bytes(_json(recording.expected))


def _exchange(entry: dict[str, Any], folder: Path) -> Exchange:
    answer: RecordedPage | NoPage
    if entry.get("left_out"):
        answer = NoPage()
    elif "error" in entry:
        answer = NoPage(str(entry["error"]), entry["status"])
    else:
        file, kind = entry["page"], entry["page"].rpartition(".")[2]
        if not re.fullmatch(r"[\w.-]+", file) or kind not in ("html", "xml", "json"):
            raise ValueError(f"{file!r} is not the name of a page")
        "".encode(entry["encoding"])
        answer = RecordedPage(
            str(entry.get("final_url", entry["url"])), _read(folder / PAGES / file), kind, entry["encoding"]
        )
    return Exchange(entry["url"], entry["method"], answer)


def _json(value: Any) -> bytes:
    return encode_json(json.dumps(value, ensure_ascii=False, indent=2)) + b"\n"


def _read(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise _damaged(path, error.strerror) from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text[:2]:  # UTF-16 with no mark decodes without an error.
        raise _damaged(path, "it is not UTF-8")
    return text


def _read_json(path: Path) -> Any:
    try:
        return json.loads(_read(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise _damaged(path, f"it is not valid JSON ({error})") from None


def _damaged(path: Path, cause: str | None) -> Damaged:
    return Damaged(f"Can't read {path}: {cause}. Restore the file, or record again with --record.")
