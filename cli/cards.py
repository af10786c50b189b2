"""The flags that say which card a command is about."""

import argparse
import re
from dataclasses import replace

from ..engine.device.cards import GIB, USUAL_CARD, Card, find_card, typical_card
from ..engine.device.errors import DeviceError
from ..engine.device.gpus import own_card
from ..engine.device.ledger import MIB
from .arguments import whole_number
from .errors import CommandError

MOST_MULTIPROCESSORS = 4096


def parse_architecture(text: str) -> int:
    if not (match := re.fullmatch(r"(?:sm_)?([1-9]\d{1,2})", text)):
        raise argparse.ArgumentTypeError(f"expected an architecture such as sm_90, not {text!r}")
    return int(match[1])


def parse_memory(text: str) -> int:
    match = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?([GM])(?:i?B)?", text, re.IGNORECASE)
    if not (match and float(match[1])):
        raise argparse.ArgumentTypeError(f"expected a size with its unit, such as 8G or 7500M, not {text!r}")
    return int(float(match[1]) * (GIB if match[2].upper() == "G" else MIB))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the card", "Each figure replaces that of the named card.").add_argument
    add("--gpu", metavar="NAME", help=f'such as "RTX 3060" (default: this machine\'s GPU, else an {USUAL_CARD})')
    add("--memory", type=parse_memory, metavar="8G", help="its memory, or as much of it as is free")
    add("--arch", type=parse_architecture, metavar="sm_86", help="its architecture")
    add("--multiprocessors", type=whole_number(1, MOST_MULTIPROCESSORS), metavar="N", help="its SMs")


def chosen_card(arguments: argparse.Namespace) -> Card:
    given = {"architecture": arguments.arch, "multiprocessors": arguments.multiprocessors, "memory": arguments.memory}
    try:
        card = find_card(arguments.gpu) if arguments.gpu else None
    except DeviceError as error:
        if not all(given.values()):
            raise CommandError(f"{error}. For any other, add --arch, --multiprocessors and --memory") from error
        return Card(arguments.gpu, **given)
    if not card and arguments.arch:
        card = typical_card(arguments.arch)
    card = card or own_card() or find_card(USUAL_CARD)
    if not arguments.gpu and arguments.multiprocessors:
        card = replace(card, name="card")
    return replace(card, **{figure: value for figure, value in given.items() if value})
