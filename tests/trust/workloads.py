"""Calls that are large enough to release the GIL, use the thread pool and reach tuned paths."""

import numpy as np

import thnn
from thnn import ops


def layers(seed):
    """The results of layers and tensor operations, on an input whose shape depends on the seed."""
    rng = np.random.default_rng(seed)

    def floats(*shape):
        return rng.standard_normal(shape, np.float32)

    x = floats(4, 16, 20 + seed % 5, 23)
    y = ops.SpatialConvolutionMM_updateOutput(x, floats(16, 16, 3, 3), floats(16), 3, 3, 1, 1, 1, 1)
    y = ops.Tanh_updateOutput(y)
    window = (2, 2, 2, 2, 0, 0, False)
    pooled, indices = ops.SpatialMaxPooling_updateOutput(y, *window)
    gradient = ops.SpatialMaxPooling_updateGradInput(y, pooled, indices, *window)
    rows = gradient.reshape(64, -1)
    scores = ops.Linear_updateOutput(rows, floats(200, rows.shape[1]), floats(200))
    strided = ops.SpatialConvolutionMM_updateOutput(x, floats(16, 16, 3, 3), None, 3, 3, 2, 2, 1, 1)
    columns = thnn.tensor(rows).t()
    return (
        pooled,
        gradient,
        strided,
        ops.LogSoftMax_updateOutput(scores),
        ops.SoftMax_updateOutput(x),
        ops.L1Cost_updateOutput(x),
        np.asarray((columns * columns).sum(0)),
    )
