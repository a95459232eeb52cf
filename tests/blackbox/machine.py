"""Unpacks a saved machine from tests/machines."""

import re
import shutil
from pathlib import Path

SAVED = Path(__file__).parent.parent / "machines"


def expand(address):
    found = re.search(r"\{(\d+)\.\.(\d+)\}", address)
    if not found:
        return [address]
    numbers = range(int(found[1]), int(found[2]) + 1)
    return [a for n in numbers for a in expand(address.replace(found[0], str(n), 1))]


class Machine:
    def __init__(self, root, name=None):
        self.root = root
        self.bus = root / "sys/bus/pci/devices"
        self.bus.mkdir(parents=True)
        for line in (SAVED / f"{name}.txt").read_text().splitlines() if name else []:
            kind, path, *rest = line.split(" ")
            if kind == "pci":
                for each in expand(path):
                    self.add(each, **dict(pair.split("=") for pair in rest))
            elif kind == "file":
                self.file(path, " ".join(rest).replace("\\n", "\n").replace("\\t", "\t"))

    def file(self, path, text=""):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(f"{text}\n")

    def add(self, path, **files):
        folder = f"devices/pci{path[:7]}/{path}"
        (self.root / "sys" / folder).mkdir(parents=True)
        (self.bus / path[-12:]).symlink_to(f"../../../{folder}")
        self.set(path[-12:], **files)

    def set(self, address, **files):
        folder = self.bus / address
        for key, value in files.items():
            if key in ("max", "now"):
                speed, width = value.split("x")
                which = "max" if key == "max" else "current"
                (folder / f"{which}_link_speed").write_text(f"{float(speed):.1f} GT/s PCIe\n")
                (folder / f"{which}_link_width").write_text(f"{width}\n")
            elif key == "driver":
                (folder / key).unlink(missing_ok=True)
                (folder / key).symlink_to(f"../../../bus/pci/drivers/{value}")
            else:
                (folder / key).write_text(f"{value}\n")

    def remove(self, address):
        shutil.rmtree((self.bus / address).resolve())
        (self.bus / address).unlink()
