"""The public interface is as it was recorded, and as the manual says."""

import os
import re
import subprocess

import public_interface
import pytest
from public_interface import RECORD, ROOT

RECORDED = set(RECORD.read_text().splitlines())
ELEMENTS = sorted(fact.split()[1] for fact in RECORDED if fact.startswith("element "))


@pytest.fixture(scope="module")
def facts():
    return public_interface.facts()


def test_nothing_public_has_gone_or_changed(facts):
    assert sorted(RECORDED - facts) == []


def test_everything_public_is_recorded(facts):
    assert sorted(facts - RECORDED) == [], public_interface.__doc__


def documented_defaults(element):
    """The rows of the property table under the heading ## `element`, in any page of the manual."""
    rows = []
    for page in sorted(ROOT.glob("docs/*.md")):
        for section in re.split(r"^## ", page.read_text(), flags=re.MULTILINE):
            if section.startswith(f"`{element}`"):
                for table in section.split("| Property | Default | Meaning |\n")[1:]:
                    rows += table.partition("\n\n")[0].splitlines()[1:]
    return [tuple(cell.strip(" `") for cell in row.split("|")[1:3]) for row in rows]


def inspected_defaults(element):
    environment = os.environ | {"GST_INSPECT_NO_COLORS": "1", "LC_ALL": "C.UTF-8"}
    text = subprocess.check_output(["gst-inspect-1.0", element], env=environment, text=True)
    listing = text.partition("Element Properties:")[2]
    _, *parts = re.split(r"^  ([a-z][a-z0-9-]*) *: ", listing, flags=re.MULTILINE)
    defaults = {}
    for name, details in zip(parts[::2], parts[1::2], strict=True):
        found = re.search(r'Default: +(?:-?\d+, )?(?:"(.*)"|(\S+))', details)
        if "writable" not in re.search(r"flags: .*", details)[0]:
            defaults[name] = "read-only"
        elif found is None or found[2] == "null":
            defaults[name] = "unset"
        else:
            defaults[name] = found[2] or found[1]
    return defaults


@pytest.mark.parametrize("element", ELEMENTS)
def test_manual_gives_each_property_with_its_default(element, facts):
    documented, inspected = documented_defaults(element), inspected_defaults(element)
    own = re.findall(rf"^property {element}\.(\S+):", "\n".join(facts), re.MULTILINE)

    assert documented == [(name, inspected.get(name)) for name, _ in documented]
    assert sorted(set(own) - {name for name, _ in documented}) == []
