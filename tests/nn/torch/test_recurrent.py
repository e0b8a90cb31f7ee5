"""LSTM and GRU give what PyTorch's give, from its weights."""

import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils._pytree import tree_leaves, tree_map

from thnn import nn

SETTINGS = [
    {},
    {"num_layers": 3, "bias": False},
    {"num_layers": 2, "bidirectional": True},
    {"num_layers": 2, "bidirectional": True, "batch_first": True},
]


def run(theirs, x, state, lengths):
    if lengths is None:
        return theirs(x, state)
    first = theirs.batch_first
    packed, state = theirs(pack_padded_sequence(x, lengths, first, enforce_sorted=False), state)
    return pad_packed_sequence(packed, first, total_length=x.shape[first])[0], state


@pytest.mark.parametrize("has_state", [False, True])
@pytest.mark.parametrize("form", ["batch", "single", "uneven"])
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("kind", ["LSTM", "GRU"])
def test_both_passes(kind, settings, form, has_state):
    torch.manual_seed(0)
    theirs = getattr(torch.nn, kind)(3, 7, **settings).double()
    ours = getattr(nn, kind)(3, 7, **settings).double()
    assert list(ours.load_state_dict(theirs.state_dict()).state_dict()) == list(theirs.state_dict())
    shape = (6, 3) if form == "single" else (4, 6, 3) if theirs.batch_first else (6, 4, 3)
    x = torch.randn(shape, dtype=torch.double, requires_grad=True)
    lengths = torch.tensor([2, 5, 1, 5]) if form == "uneven" else None
    state = tree_map(lambda h: torch.randn_like(h).requires_grad_(), theirs(x)[1])
    given = [x, state] if has_state else [x]

    want = run(theirs, x, state if has_state else None, lengths)
    incoming = tree_map(torch.randn_like, want)
    torch.autograd.backward(tree_leaves(want), tree_leaves(incoming))

    input = tree_map(torch.detach, given) + ([] if lengths is None else [lengths])
    got = ours.forward(input), ours.backward(input, incoming)[: len(given)], ours.parameters()[1]
    gradients = [leaf.grad for leaf in [*tree_leaves(given), *theirs.parameters()]]
    got = [torch.from_dlpack(leaf) for leaf in tree_leaves(got)]
    torch.testing.assert_close(got, tree_leaves(want) + gradients, rtol=0, atol=1e-12)
