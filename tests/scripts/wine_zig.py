"""Stands in for `python -m ziglang` under Wine: the host's zig takes the same arguments, and builds for Windows.

Wine starts the host's programs but cannot wait for them, so the job leaves its status in a file.
"""

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TIME_LIMIT = 600  # seconds


def on_host(word):
    if word == os.devnull:
        return "/dev/null"
    if word[1:3] in (":\\", ":/"):
        return f"{os.environ['HOST_PREFIX']}/dosdevices/{word[:2].lower()}{word[2:]}".replace("\\", "/")
    return word


def main(folder, mode, *arguments):
    command = shlex.join([os.environ["HOST_ZIG"], mode, "-target", "x86_64-windows-gnu", *map(on_host, arguments)])
    script = f"cd {shlex.quote(on_host(folder))}; {command} >log 2>&1; echo $? >draft; mv draft status\n"
    Path(folder, "job").write_bytes(script.encode())
    subprocess.Popen.__del__ = subprocess.Handle.__del__ = lambda self: None  # there is no handle to poll or close
    with contextlib.suppress(OSError):
        subprocess.Popen(["Z:/bin/sh", f"{on_host(folder)}/job"])
    deadline = time.monotonic() + TIME_LIMIT
    while not Path(folder, "status").exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    sys.stdout.buffer.write(Path(folder, "log").read_bytes())
    return int(Path(folder, "status").read_text())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        sys.exit(main(name, *sys.argv[1:]))
