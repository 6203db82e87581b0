from importlib.metadata import distributions

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

PYTHONS = [f"3.{minor}.{patch}" for minor in (11, 12, 13) for patch in range(15)]


def test_no_pinned_version_shuts_out_a_python_that_we_support(root):
    """Debian 12 has Python 3.11.2, and a library may ask for a later 3.11."""
    lines = (root / "constraints.txt").read_text().splitlines()
    pins = {canonicalize_name(pin.name): pin for pin in map(Requirement, lines[1:])}
    shut_out = {}
    for library in distributions():
        pin = pins.get(canonicalize_name(library.name))
        if pin and library.version in pin.specifier:
            admitted = SpecifierSet(library.metadata.get("Requires-Python", ""))
            shut_out[pin.name] = [
                python
                for python in PYTHONS
                if python not in admitted
                and (not pin.marker or pin.marker.evaluate({"python_full_version": python}))
            ]
    assert shut_out
    assert {name: pythons for name, pythons in shut_out.items() if pythons} == {}
