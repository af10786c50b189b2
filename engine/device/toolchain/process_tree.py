"""Runs a program that can be killed together with its children, in which a host compiler does its work."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import IO

EXTENDED_LIMIT_INFORMATION, KILL_ON_JOB_CLOSE = 9, 0x2000  # from winnt.h
LOWEST_PRIORITY = 19


class ProcessTree:
    """A process and its descendants: a job on Windows, and elsewhere a process group."""

    def __init__(self, command: Sequence[str], log: IO[bytes], low_priority: bool = False) -> None:
        priority = getattr(subprocess, "IDLE_PRIORITY_CLASS", 0) * low_priority
        # A group, and no session: in a session of its own, Linux would ignore its priority.
        group = None if sys.platform == "win32" else 0
        self.root = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,  # which ends with this process, however that does
            stdout=log,
            stderr=log,
            process_group=group,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) | priority,
        )
        if sys.platform == "win32":
            self._kernel = ctypes.CDLL("kernel32")
            self._kernel.CreateJobObjectW.restype = ctypes.c_void_p
            self._job = ctypes.c_void_p(self._kernel.CreateJobObjectW(None, None))
            limits = (ctypes.c_uint64 * 18)(0, 0, KILL_ON_JOB_CLOSE)  # so it also ends if Blender crashes
            self._kernel.SetInformationJobObject(self._job, EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits))
            self._kernel.AssignProcessToJobObject(self._job, ctypes.c_void_p(self.root._handle))
        elif low_priority:
            os.setpriority(os.PRIO_PGRP, self.root.pid, LOWEST_PRIORITY)

    def close(self) -> None:
        """Kills what still runs."""
        if sys.platform == "win32":
            self._kernel.CloseHandle(self._job)
            self.root.kill()
        elif self.root.poll() is None:
            os.killpg(self.root.pid, signal.SIGKILL)
        self.root.communicate()
