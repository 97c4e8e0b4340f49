"""A child process that exchanges JSON lines, and cannot hang or outlive its parent's run."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from typing import IO, Any

from tyler_properties.targets.calls import CrashError, TargetError
from tyler_properties.text import printable

REPLY_LIMIT = 256 * 2**20  # bytes; a 2,000 x 2,000 complex matrix fits
_CHATTER_LIMIT = 10_000  # characters passed on from a target that prints at every call


class Chatter:
    """Passes what the target prints to standard error, up to a limit."""

    def __init__(self) -> None:
        self._shown = 0
        self.last_line = ""

    def __call__(self, line: bytes) -> None:
        text = printable(line[:_CHATTER_LIMIT].decode(errors="replace").rstrip())
        if not text:
            return
        self.last_line = text
        if self._shown < _CHATTER_LIMIT:
            self._shown += len(text) + 1
            more = "\n(The target's further output is hidden.)" * (self._shown >= _CHATTER_LIMIT)
            print(text + more, file=sys.stderr)


def _in_background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


class JsonProcess:
    def __init__(self, command: Sequence[str], folder: os.PathLike[str], chatter: Chatter) -> None:
        pipe = subprocess.PIPE
        # On matrices this small, BLAS threads only add time and make the rounding vary.
        environment = {"OMP_NUM_THREADS": "1", **os.environ}
        try:
            self._process = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise TargetError(f"cannot run {command[0]}: {error}") from error
        self._chatter = chatter
        self._next_id = 0
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[dict[str, Any] | str | None] = queue.SimpleQueue()
        # Each pipe has a thread, so that only the wait for a reply can block, and that has a limit.
        self._threads = [
            _in_background(work) for work in (self._write, self._read_replies, self._read_errors)
        ]

    def exchange(self, message: dict[str, Any], timeout: float) -> dict[str, Any]:
        """Raises CrashError on a hang or a death, and TargetError on a breach of the protocol."""
        sent = {"id": self._next_id, **message}
        self._next_id += 1
        self._requests.put(json.dumps(sent, separators=(",", ":")).encode() + b"\n")
        try:
            reply = self._replies.get(timeout=min(timeout, threading.TIMEOUT_MAX))
        except queue.Empty:
            raise CrashError(f"it gave no answer within {timeout:.3g} s") from None
        if reply is None:
            raise CrashError(self._cause_of_death())
        if isinstance(reply, str):
            raise TargetError(f"the worker sent {reply}")
        if reply["id"] != sent["id"]:
            raise TargetError(f"the worker answered request {sent['id']} with another id")
        return reply

    def stop(self, grace: float = 0.0) -> None:
        """Close its input, wait up to `grace` seconds, then kill it with all that it started."""
        self._requests.put(None)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(grace)
        finally:
            if sys.platform == "win32":
                self._process.kill()
            else:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        for thread in self._threads:
            thread.join(1.0)

    def _cause_of_death(self) -> str:
        self.stop(grace=1.0)
        status = self._process.returncode
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        last_words = f"; it last printed: {self._chatter.last_line}" * bool(self._chatter.last_line)
        return f"its process died ({how}){last_words}"

    def _write(self) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            for line in iter(self._requests.get, None):
                pipe.write(line)
                pipe.flush()

    def _read_errors(self) -> None:
        _read_lines(self._process.stderr, _CHATTER_LIMIT, self._chatter)

    def _read_replies(self) -> None:
        _read_lines(self._process.stdout, REPLY_LIMIT, self._sort_line)
        self._replies.put(None)

    def _sort_line(self, line: bytes) -> None:
        """A reply is a JSON object with an id. Any other line is the target printing."""
        if len(line) >= REPLY_LIMIT:
            self._replies.put(f"a line of more than {REPLY_LIMIT // 2**20} MiB")
        elif not (line.lstrip().startswith(b"{") and b'"id"' in line):
            self._chatter(line)
        else:
            try:
                # As an integer, the -0 that C and R print would lose its sign.
                reply = json.loads(line, parse_int=lambda text: -0.0 if text == "-0" else int(text))
                self._replies.put({"id": None, **reply})
            except (ValueError, RecursionError) as error:
                self._replies.put(f"a reply that is not JSON ({error})")


def _read_lines(pipe: IO[bytes] | None, limit: int, receive: Callable[[bytes], None]) -> None:
    assert pipe is not None
    with pipe:
        while line := pipe.readline(limit):
            receive(line)
