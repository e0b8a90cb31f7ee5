import runpy

from numpy.testing import assert_allclose


def test_both_frameworks_learn_with_the_same_losses(tmp_path, monkeypatch):
    monkeypatch.setenv("THNN_CACHE", str(tmp_path))
    in_torch, in_jax = runpy.run_path("tests/docs/train.py")["main"]()
    assert in_torch[-1] < in_torch[0] / 2
    assert_allclose(in_torch, in_jax, rtol=1e-5)
