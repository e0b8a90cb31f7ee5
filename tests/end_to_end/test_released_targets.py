"""Every released target is still there, and other packages can still depend on it."""

from checkouts import ROOT, run


def test_the_released_targets_are_public():
    released = (ROOT / "tests/released/recorded/targets.txt").read_text().split()
    query = f"visible(//examples:train_digits, set({' '.join(released)}))"
    public = run(ROOT / "bazelw", "query", "--noshow_progress", query, cwd=ROOT).split()
    assert set(released) - set(public) == set()
