"""Calls a function in a new process, as Scrapy can start only once in each, and only in the main thread.

The child never imports the caller's script. What that script or a notebook defines is copied to it by cloudpickle.
"""

import io
import os
import pickle
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from wiccap_scrapy.crawl.live.pipe import Pipe
from wiccap_scrapy.crawl.live.supervised import python_calling
from wiccap_scrapy.errors import BadUsage, WiccapError
from wiccap_scrapy.fetch.masking import masked

T = TypeVar("T")
_Kind = Literal["message", "result", "error"]

_SECONDS_TO_STOP = 5
_is_child = False


def call_in_child(work: Callable[[Callable[[Any], None]], T], on_message: Callable[[Any], None]) -> T:
    """Returns or raises what `work` does. It is given a function that sends a value to `on_message`.

    The child shares the terminal's Ctrl-C. However this call ends, the child has ended before it.
    """
    return ChildCall(work).result(on_message)


class Background(NamedTuple):
    """How to start a child that has no part in the terminal: it gets no Ctrl-C, and its log is dropped."""

    folder: Path
    variables: Mapping[str, str]


class ChildCall(Generic[T]):
    """A call that has begun. Any thread may signal its `process`, while one waits for its `result`."""

    def __init__(self, work: Callable[[Callable[[Any], None]], T], background: Background | None = None) -> None:
        if _is_child:
            raise BadUsage(
                "A crawl was started by code that another crawl had loaded. If a setting names a class in the module "
                'that makes the call, put the call under `if __name__ == "__main__":`.'
            )
        self._request, self._classes = _pack(work)
        variables = background.variables if background else {}
        self.process = subprocess.Popen(
            python_calling("crawl.live.child"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if background else None,
            cwd=background.folder if background else None,
            env={**os.environ, **variables, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=background is not None,
        )

    def result(self, on_message: Callable[[Any], None]) -> T:
        process = self.process
        assert process.stdout and process.stdin
        pipe = Pipe(process.stdout, process.stdin)
        try:
            pipe.send((os.environ.get("PYTHONPATH"), self._request))
            for kind, packed in pipe:
                value = _Unpickler(packed, self._classes).load()
                if kind == "message":
                    on_message(value)
                    continue
                process.wait()  # The user's components may have threads or exit handlers that are still at work.
                if kind == "error":
                    raise value
                return value  # type: ignore[no-any-return]
            if (code := process.wait()) == -signal.SIGINT:
                raise KeyboardInterrupt
            raise WiccapError(
                f"Scrapy's process ended with code {code} before it was done. Its standard error may say why. "
                "If it was killed, it may have run out of memory."
            )
        finally:
            _stop(process, pipe)


def _stop(process: subprocess.Popen[bytes], pipe: Pipe) -> None:
    assert process.stdout
    try:
        process.stdout.close()  # Or the child might wait for room to send more.
        pipe.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_STOP)
    finally:
        process.kill()
        process.wait()


def _pack(work: object) -> tuple[bytes, list[type]]:
    """Returns the pickle of `work` and of the classes in it, and these classes."""
    import cloudpickle  # Commands have no use for it.

    classes: dict[int, type] = {}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> None:
            if isinstance(value, type):
                classes[id(value)] = value

    pickler = Pickler(file := io.BytesIO())
    try:
        pickler.dump(work)
        pickler.dump(met := list(classes.values()))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise BadUsage(
            f"A setting or an argument can't be copied to Scrapy's process: {error}. Open connections, files and locks "
            "inside the component that uses them, as in open_spider, or move the component to a module."
        ) from None
    return file.getvalue(), met


class _Unpickler(pickle.Unpickler):
    """Gives items the caller's own classes. Copying those back would overwrite their attributes."""

    def __init__(self, packed: bytes, classes: Sequence[type]) -> None:
        super().__init__(io.BytesIO(packed))
        self._classes = classes

    def persistent_load(self, position: int) -> type:
        return self._classes[position]


def main() -> None:
    """The child's side."""
    import cloudpickle

    global _is_child
    _is_child = True
    pipe = Pipe.to_parent()
    messages = iter(pipe)
    positions: dict[int, int] = {}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> int | None:
            return positions.get(id(value))

    def send(kind: _Kind, value: object) -> None:
        Pickler(file := io.BytesIO()).dump(value)
        pipe.send((kind, file.getvalue()))

    try:
        python_path, request = next(messages)
        del os.environ["PYTHONPATH"]  # A program that a pipeline starts may be another Python.
        os.environ.update({"PYTHONPATH": python_path} if python_path else {})
        Thread(target=_stop_with_parent, name="wiccap-parent", daemon=True).start()
        unpickler = pickle.Unpickler(io.BytesIO(request))
        work, classes = unpickler.load(), unpickler.load()
        positions.update({id(each): position for position, each in enumerate(classes)})
        send("result", work(lambda message: send("message", message)))
    except KeyboardInterrupt:
        send("error", KeyboardInterrupt())
    except WiccapError as error:
        error.args = tuple(masked(str(each)) for each in error.args)
        send("error", error)
    except Exception:
        send("error", WiccapError(f"Scrapy's process failed:\n{masked(traceback.format_exc())}"))


def _stop_with_parent() -> None:
    """Waits until the parent has closed the pipe or has died, and then stops this process, by force in the end."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_SECONDS_TO_STOP)
    os._exit(1)
