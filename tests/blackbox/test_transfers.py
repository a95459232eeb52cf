"""At the default sizes, one wrong transfer among many is found."""

import os

import pytest
from harness import linux_only
from pytest import approx

MIB = 1 << 20
# The least size that is treated as the default sizes are, since the fakes really copy it.
LARGE = ("--size", "64M")


def roomy(lab, count=1, **settings):
    """Its slow link makes a warm-up a few transfers."""
    lab.cuda(count, **{"free": 1024 * MIB, "h2d": 4, "d2h": 4, **settings})


def only_result(report):
    return (report["results"] or report.device()["results"])[0]


@pytest.mark.parametrize(
    "test, kind, every",
    [
        ("h2d", "h2d", 7),  # in the warm-up
        ("d2h", "d2h", 13),
        ("bidir", "h2d", 7),
        ("bidir", "d2h", 13),
        ("h2d_pageable", "pageable_in", 7),
        ("h2d_kernel", "copy", 7),
    ],
)
def test_one_wrong_transfer_in_many_fails_the_test(lab, test, kind, every):
    # Beyond the small copies that prove the checker, and within the large ones.
    roomy(lab, spoil=f"{kind} {32 * MIB}", spoil_every=every, pageable=4)
    result = only_result(lab.report("--test", test, *LARGE))
    assert (result["status"], result["fault"]["kind"]) == ("failed", "corrupt")


def test_every_transfer_to_a_card_is_checked(lab):
    roomy(lab, h2d=8)
    result = only_result(lab.report("--test", "h2d", *LARGE))
    assert result["verified_bytes"] == result["moved_bytes"] > len(result["samples"]) * 128 * MIB
    assert result["value"] == approx(8, rel=0.01)


@pytest.mark.parametrize("test, each_sample", [("d2h", 1), ("p2p", 2), ("p2p_bidir", 6)])
def test_every_timed_transfer_from_a_card_is_checked(lab, test, each_sample):
    roomy(lab, 1 if test == "d2h" else 2, peer_rate=4)
    result = only_result(lab.report("--test", test, *LARGE))
    assert result["verified_bytes"] == len(result["samples"]) * each_sample * 64 * MIB
    assert result["moved_bytes"] > result["verified_bytes"]  # by the warm-up


def test_small_transfers_say_how_few_were_checked(lab):
    lab.cuda()
    result = only_result(lab.report("--test", "h2d", "--size", "1M"))
    assert result["verified_bytes"] == len(result["samples"]) * MIB < result["moved_bytes"] / 100


def test_a_slow_card_does_not_drag_down_the_others_shares(lab):
    roomy(lab, 2, d2h=[16, 2])
    result = only_result(lab.report("--test", "all_d2h", *LARGE))
    assert [part["value"] for part in result["parts"]] == approx([16, 2], rel=0.02)


def test_both_ways_at_once_are_measured_while_both_run(lab):
    roomy(lab, h2d=5, d2h=6, duplex=0.8)
    result = only_result(lab.report("--test", "bidir", *LARGE))
    assert [part["value"] for part in result["parts"]] == approx([4, 4.8], rel=0.02)


def test_a_limit_on_pinned_memory_costs_the_spares_and_not_the_size(lab):
    roomy(lab, most_pinned=130 * MIB)
    report = lab.report("--test", "d2h,bidir", *LARGE)
    sizes = [(result["status"], result["size_bytes"]) for result in report.results().values()]
    assert sizes == [("ok", 64 * MIB)] * 2


@linux_only
def test_every_destination_of_all_cards_at_once_lies_near_its_own_card(lab):
    cards, processors = ["0000:07:00.0", "0000:0a:00.0"], sorted(os.sched_getaffinity(0))[:2]
    if len(processors) < 2:
        pytest.skip("there is only one processor")
    machine = lab.use("server")
    for card, processor in zip(cards, processors):
        machine.set(card, local_cpulist=processor)
    lab.cuda(2, pci=cards, free=1 << 30)
    lab.report("--test", "all_d2h", "--size", "64M")
    expected = [f"host memory for {i} from processor {cpu}" for i, cpu in enumerate(processors)]
    assert sorted(lab.log("host memory")) == sorted(3 * expected)
