"""Saved reports for the tests of show and compare, made from the real H100's."""

import copy
import json

from harness import REPO

H100 = json.loads((REPO / "tests/reports/gpuvet-1-h100.json").read_text())


def card(number=0, **figures):
    """A figure is a value, or a dict of a result's keys."""
    device = copy.deepcopy(H100["devices"][0])
    device.update(id=f"cuda:{number}", pci=f"0000:{0x10 + number:02x}:00.0")
    for result in device["results"]:
        change = figures.pop(result["test"], {})
        change = change if isinstance(change, dict) else {"value": change}
        result.update({"samples": [change.get("value", result["value"])] * 5, **change})
    device["properties"].update(figures.pop("properties", {}))
    return {**device, **figures}


def node(name, *cards, **keys):
    host = {**H100["host"], "name": name, "cards": []}
    return {**H100, "host": host, "devices": list(cards), **keys}


def save(lab, path, report):
    file = lab.folder / path
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(report, indent=1))
    return path
