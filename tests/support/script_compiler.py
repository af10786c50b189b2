"""A compiler whose jobs a test writes itself."""

import sys

from warpath.engine.device.toolchain.compiler import Compiler


class Script(Compiler):
    """Runs each source as a Python script, which is given the path of the binary."""

    identity = "script"

    def __init__(self):
        self.runs = 0

    def options(self, unit):
        return [str(unit.register_limit)]

    def command(self, source, output, options):
        self.runs += 1
        return [sys.executable, "-S", str(source), str(output)]
