"""How the command tells the user about trouble."""

import sys


class CommandError(Exception):
    """An error that ends the command. Its message is for the user, and is printed without a traceback."""


def warn(message: str) -> None:
    print(f"warpath: warning: {message}", file=sys.stderr)
