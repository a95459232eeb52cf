"""--quick, the check for a prolog."""

import pytest
from pytest import approx

QUICK = ["h2d", "d2h", "mem_copy", "fp32"]


def test_it_has_four_tests_with_the_default_runs_sizes_and_figures(lab):
    lab.cuda(memory_rate=300)
    usual, quick = lab.report(), lab.report("--quick")
    assert (list(quick.results()), quick["quick"], "quick" in usual) == (QUICK, True, False)
    for test, result in quick.results().items():
        like = usual.results()[test]
        assert result["value"] == approx(like["value"], rel=0.01)
        assert (result["size_bytes"], result["verified"]) == (like["size_bytes"], True)
        assert result.get("judged_by") == like.get("judged_by")
        assert len(result["samples"]) == 3 < len(like["samples"])
    assert "quick check" in lab.run("--quick").stdout.splitlines()[-1]


@pytest.mark.parametrize(
    "settings, id",
    [
        (dict(spoil="h2d 777"), "data-corrupt"),
        (dict(drop="d2h"), "data-corrupt"),
        (dict(spoil="copy 777"), "data-corrupt"),
        (dict(wrong="fp32"), "compute-wrong"),
    ],
)
def test_each_of_them_can_drain_a_node(lab, settings, id):
    lab.cuda(**settings)
    done = lab.run("health", "--quick")
    assert done.returncode == 1 and f"[{id}]" in done.stdout


@pytest.mark.parametrize(
    "settings, found", [(dict(slow_at_first=[1, 0.4]), 0), (dict(h2d=[25, 9]), 1)]
)
def test_a_low_figure_gets_the_usual_warm_up_before_it_counts(lab, settings, found):
    lab.cuda(2, **settings)
    report = lab.report("--quick", "--size", "8M")
    result = report.results(1)["h2d"]
    assert (report.found, result["attempts"]) == ([("slow-sibling", "warn")] * found, 2)
    assert found or len(result["samples"]) > 3


def test_named_tests_are_added_and_other_commands_refuse_it(lab):
    lab.cuda()
    assert set(lab.report("--quick", "--test", "d2d").results()) == {*QUICK, "d2d"}
    done = lab.run("query", "--quick")
    assert done.returncode == 2 and "go with the command check" in done.stderr
