"""Every name that was released is still there, and takes the calls that it took."""

import functools
import importlib

import pytest

from tests.released import interface, scenarios

# Defaults that were wrong, each with what it became.
CORRECTED = {
    "thnn.nn.VolumetricDilatedConvolution": {"padW=0": "padW=None", "padH=0": "padH=None"},
}


def keeps(form, released):
    """For C parameters and results. A tensor may have become optional."""
    pairs = zip(form, released, strict=False)
    return len(form) == len(released) and all(new in (old, f"{old} or null") for new, old in pairs)


def inherited(name):
    """The forms of a member that has moved to a base class."""
    module, kind, member = name.rsplit(".", 2)
    path = [kind, member]
    return interface.forms_of(functools.reduce(getattr, path, importlib.import_module(module)))


@pytest.mark.parametrize("kind", interface.KINDS)
def test_nothing_is_lost(kind):
    offered, released = interface.KINDS[kind](), scenarios.offered(kind)
    released.pop("thnn/lib/libhwy.so.1", None)  # Highway's own, which the registry links statically
    assert released
    matches = keeps if kind == "kernels" else interface.accepts
    lost = {}
    for name, old_forms in released.items():
        assert name in offered or kind == "python", name
        forms = offered[name] if name in offered else inherited(name)
        for form in old_forms:
            old = [CORRECTED.get(name, {}).get(item, item) for item in form]
            if not any(matches(new, old) for new in forms):
                lost[name] = {"was": old, "is": forms}
    assert lost == {}


@pytest.mark.parametrize(
    ("form", "verdict"),
    [
        ("a b=1 * c=2", True),
        ("a=0 b=1 c=2 d=3 **rest", True),
        ("x b=1 * c=2", False),
        ("b=1 a * c=2", False),
        ("a b=5 * c=2", False),
        ("a b * c=2", False),
        ("a * b=1 c=2", False),
        ("a b=1", False),
        ("a b=1 * c=2 d", False),
    ],
)
def test_the_comparison_sees_breaks(form, verdict):
    assert interface.accepts(form.split(), ["a", "b=1", "*", "c=2"]) == verdict
