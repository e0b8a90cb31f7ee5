"""The options of `load_state_dict`. tests/nn/torch has the same with PyTorch's own modules."""

import numpy as np
import pytest

from thnn import nn

RNG = np.random.default_rng(0)


def network():
    return nn.Sequential(body=nn.Sequential(nn.PReLU(), nn.PReLU()), head=nn.PReLU())


def slopes(net):
    return [weight.item() for weight in net.parameters()[0]]


def reals(*names):
    return {name: np.array([value], float) for value, name in enumerate(names, 1)}


def test_depthwise_filters_go_to_their_planes():
    weight, bias, x = RNG.normal(size=(4, 1, 2, 3)), RNG.normal(size=4), RNG.normal(size=(2, 2, 3))
    layer = nn.SpatialDepthWiseConvolution(2, 2, 3, 2).double()
    assert layer.load_state_dict({"weight": weight, "bias": bias}, layout="torch") is layer
    want = (weight[:, 0] * x.repeat(2, 0)).sum((1, 2)) + bias
    np.testing.assert_allclose(layer(x).ravel(), want)


def test_grouped_filters_go_to_their_groups():
    weight, x = RNG.normal(size=(4, 3, 1, 2)), RNG.normal(size=(6, 1, 2))
    layer = nn.SpatialGroupedConvolution(6, 4, 2, 1, groups=2).no_bias().double()
    want = (weight * x.reshape(2, 3, 1, 2).repeat(2, 0)).sum((1, 2, 3))
    for given in weight, -weight[:, :, 0]:
        layer.load_state_dict({"weight": given}, layout="torch")
        np.testing.assert_allclose(layer(x).ravel(), want if given is weight else -want)


def test_a_one_dimensional_filter_keeps_its_taps():
    state, x = {"weight": RNG.normal(size=(2, 3, 3)), "bias": np.zeros(2)}, RNG.normal(size=(3, 3))
    want = (state["weight"] * x).sum((1, 2))
    for layer, input in [
        (nn.TemporalConvolution(3, 2, 3), x.T),
        (nn.SpatialConvolution(3, 2, 3, 1), x[:, None]),
    ]:
        with pytest.raises(ValueError, match=r"weight has shape \[2, 3, 3\]"):
            layer.load_state_dict(state)
        layer.double().load_state_dict(state, layout="torch")
        np.testing.assert_allclose(layer(input).ravel(), want)


def test_a_layout_takes_no_shape_of_the_other():
    layer = nn.TemporalConvolution(3, 2, 4)
    with pytest.raises(ValueError, match=r"weight has shape \[2, 12\], expected \[2, 3, 4\]"):
        layer.load_state_dict(layer.state_dict(), layout="torch")
    with pytest.raises(ValueError, match="layout must be 'thnn' or 'torch', not 'keras'"):
        layer.load_state_dict(layer.state_dict(), layout="keras")


def test_a_module_declares_its_own_layout():
    class Transposed(nn.Linear):
        def torch_layouts(self, name, shape):
            return [nn.Layout(shape[::-1], lambda array: array.t())]

    layer = Transposed(2, 2, False)
    layer.load_state_dict({"weight": [[1.0, 2], [3, 4]]}, layout="torch")
    assert layer.weight.tolist() == [[1, 3], [2, 4]]


def test_only_pytorchs_layout_skips_its_counter():
    net = nn.Sequential(nn.BatchNormalization(2))
    state = net.state_dict() | {"0.num_batches_tracked": np.array(3)}
    names = {name: name for name in net.state_dict()}
    assert net.load_state_dict(state, layout="torch", rename=names.__getitem__) is net
    with pytest.raises(ValueError, match="num_batches_tracked is unexpected"):
        net.load_state_dict(state)


@pytest.mark.parametrize(
    "rule",
    [
        {"m": "", "m.a": "body", "m.a.7.weight": "body.1.weight", "m.ab": None},
        {"m.": "", "m.a.": "body.", "m.a.7.": "body.1", "m.ab.": None},
        {"m.a.0.weight": "body.0.weight", "m.a.7.weight": "body.1.weight"}
        | {"m.head.weight": "head.weight", "m.ab.weight": None},
        lambda key: None if "ab" in key else key[2:].replace("a.", "body.").replace("7", "1"),
    ],
)
def test_renaming(rule):
    state = reals("m.a.0.weight", "m.a.7.weight", "m.head.weight", "m.ab.weight")
    assert slopes(network().load_state_dict(state, rename=rule)) == [1, 2, 3]


def test_the_empty_prefix_is_that_of_every_key():
    state, rule = reals("0.weight", "1.weight", "head.weight"), {"": "body", "head": "head"}
    assert slopes(network().load_state_dict(state, rename=rule)) == [1, 2, 3]


def test_without_strict_the_unmatched_names_come_back():
    net = network()
    missing, unexpected = net.load_state_dict(reals("head.weight", "tail.weight"), strict=False)
    assert (missing, unexpected) == (["body.0.weight", "body.1.weight"], ["tail.weight"])
    assert slopes(net) == [0.25, 0.25, 1]
    assert net.load_state_dict(net.state_dict(), strict=False) == ([], [])


@pytest.mark.parametrize(
    ("rule", "error", "message"),
    [
        ({"x": "head"}, ValueError, "head.weight and x.weight are both renamed to head.weight"),
        ({"x": "body.0"}, ValueError, r"body.0.weight \(from x.weight\) has shape \[2\]"),
        (lambda key: key == "x.weight", TypeError, "string or None, but gives False for head"),
        ("x", TypeError, "rename must be a function or a mapping, not str"),
    ],
)
def test_a_failed_load_changes_nothing(rule, error, message):
    net, state = network(), reals("head.weight") | {"x.weight": np.ones(2)}
    with pytest.raises(error, match=message):
        net.load_state_dict(state, strict=False, rename=rule)
    assert slopes(net) == [0.25] * 3
