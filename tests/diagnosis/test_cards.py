"""Cards by their names and by their figures."""

import pytest

from warpath.cli.cards import chosen_card
from warpath.cli.errors import CommandError
from warpath.cli.main import build_parser
from warpath.engine.device.cards import CARDS, GIB, Card, find_card
from warpath.engine.device.gpus import own_card


def card_for(*flags):
    return chosen_card(build_parser().parse_args(["check", "a.blend", *flags]))


@pytest.mark.parametrize(
    ("written", "name", "memory"),
    [
        ("rtx3060", "RTX 3060", 12),
        ("3060 ti", "RTX 3060 Ti", 8),
        ("NVIDIA GeForce RTX 4060 Ti 16GB", "RTX 4060 Ti", 16),
        ("NVIDIA GeForce RTX 4070 Laptop GPU", "RTX 4070 Laptop", 8),
        ("NVIDIA RTX 6000 Ada Generation", "RTX 6000 Ada", 48),
        ("NVIDIA A100-SXM4-80GB", "A100", 80),
        ("NVIDIA H100 80GB HBM3", "H100", 80),
        ("Tesla T4", "T4", 15),
    ],
)
def test_a_name_is_known_however_it_is_written(written, name, memory):
    assert (find_card(written).name, find_card(written).memory) == (name, memory * GIB)


def test_no_two_cards_share_a_name():
    assert [find_card(card.name) for card in CARDS] == list(CARDS)


def test_figures_replace_those_of_a_card_or_make_up_another():
    assert card_for("--gpu", "RTX 3060", "--memory", "7500M") == Card("RTX 3060", 86, 28, 7500 << 20)
    figures = ["--arch", "sm_120", "--multiprocessors", "100", "--memory", "20G"]
    assert card_for("--gpu", "RTX 6070", *figures) == Card("RTX 6070", 120, 100, 20 * GIB)
    with pytest.raises(CommandError, match=r"nearest are .*RTX .*--multiprocessors"):
        card_for("--gpu", "RTX 6070", "--memory", "20G")


@pytest.mark.parametrize("size", ["8", "0G", "-1G", "eight"])
def test_a_size_needs_a_number_and_a_unit(size, capsys):
    with pytest.raises(SystemExit):
        card_for(f"--memory={size}")
    assert "such as 8G" in capsys.readouterr().err


@pytest.mark.gpu
def test_the_table_agrees_with_the_driver():
    own = own_card()
    listed = find_card(own.name)
    assert (listed.architecture, listed.multiprocessors) == (own.architecture, own.multiprocessors)
    assert listed.memory == pytest.approx(own.memory, rel=0.07)
