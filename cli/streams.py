"""Standard output and error, made so that printing never stops the work."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO, cast


class TolerantStream:
    """A text stream that escapes what its encoding lacks, and keeps the first error in place of raising it."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()  # Python has None for one that was closed when it started
        self.error: OSError | None = None

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        with self._keeping_error():
            self._stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        with self._keeping_error():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def close(self) -> None:
        """Leaves the stream open. What it cannot deliver is dropped, or Python would fail on that as it exits."""
        self.flush()
        if self.error:
            with Path(os.devnull).open("wb") as null:
                os.dup2(null.fileno(), self.fileno())

    @contextmanager
    def _keeping_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error


@contextmanager
def tolerant_streams() -> Iterator[TolerantStream]:
    """Yields standard output."""
    # A file that is opened later would get the number of a closed stream, and with it what Blender prints.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    with (
        closing(TolerantStream(sys.stdout)) as output,
        closing(TolerantStream(sys.stderr)) as errors,
        redirect_stdout(cast(TextIO, output)),
        redirect_stderr(cast(TextIO, errors)),
    ):
        yield output
