import unittest

import ml_dtypes
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from transformer import ops

import thnn


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def layer_norm(x, weight, bias):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt(x.var(-1, keepdims=True) + 0.1) * weight + bias


def attention(queries, keys, values):
    scores = np.einsum("ihn,hjn->hij", queries, keys) / np.sqrt(keys.shape[-1])
    length, seen = scores.shape[1:]
    visible = np.tri(length, seen, seen - length, bool)
    return np.einsum("hij,hjn->ihn", softmax(np.where(visible, scores, -np.inf)), values)


class Float32Test(unittest.TestCase):
    dtype, tolerance = np.float32, 1e-5

    def setUp(self):
        self.generator = np.random.default_rng(0)

    def random(self, *shape):
        return self.generator.standard_normal(shape).astype(self.dtype)

    def compare(self, op, reference, *arrays):
        result, expected = op(*arrays), reference(*(array.astype(float) for array in arrays))
        self.assertEqual(result.dtype, self.dtype)
        assert_allclose(result.astype(float), expected, self.tolerance, self.tolerance)

    def test_embed(self):
        tokens, arrays = np.array([4, 0, 4]), (self.random(5, 7), self.random(3, 7))
        self.compare(lambda *a: ops.embed(tokens, *a), lambda t, p: t[tokens] + p, *arrays)
        with self.assertRaisesRegex(IndexError, "tokens holds 5"):
            ops.embed(tokens + 1, *arrays)

    def test_add(self):
        self.compare(ops.add, np.add, self.random(3, 37), self.random(3, 37))

    def test_gelu(self):
        self.compare(ops.gelu, gelu, self.random(3, 37))

    def test_layer_norm(self):
        arrays = self.random(3, 37), self.random(37), self.random(37)
        self.compare(lambda *a: ops.layer_norm(*a, 0.1), layer_norm, *arrays)

    def test_linear(self):
        arrays = self.random(3, 37), self.random(5, 37)
        self.compare(ops.linear, lambda x, w: x @ w.T, *arrays)
        self.compare(ops.linear, lambda x, w, b: x @ w.T + b, *arrays, self.random(5))

    def test_attention_reads_a_slice_of_the_cache(self):
        cache = self.random(2, 3, 40, 8)
        for length, seen in [(1, 1), (1, 21), (4, 21), (21, 21), (0, 21)]:
            for part in (cache[:, :, :seen], cache[:, ::-1, seen:0:-1], cache[:, :, :seen, :1]):
                queries = self.random(length, 3, part.shape[-1])
                self.compare(ops.attention, attention, queries, *part)

    def test_attention_refuses(self):
        cache = self.random(2, 3, 5, 8)
        with self.assertRaisesRegex(ValueError, "6 queries, but only 5 keys"):
            ops.attention(self.random(6, 3, 8), *cache)
        with self.assertRaisesRegex(ValueError, "keys must be contiguous"):
            ops.attention(self.random(1, 3, 4), *cache[..., ::2])

    def test_sampling_one_is_greedy(self):
        logits = self.random(9, 100)
        assert_array_equal(ops.sample(logits, 1, 1), logits.astype(float).argmax(-1))
        for k, temperature in [(0, 1), (101, 1), (1, 0)]:
            with self.assertRaises(ValueError):
                ops.sample(logits, k, temperature)

    def test_sampling_follows_the_softmax_of_the_largest(self):
        logits = np.tile(np.array([1, -1, 3, 0, 2], self.dtype), (20000, 1))
        shares = np.bincount(ops.sample(logits, 3, 2, thnn.Generator(0))) / len(logits)
        assert_allclose(shares, softmax(np.array([1, -np.inf, 3, -np.inf, 2]) / 2), rtol=0.05)


class BFloat16Test(Float32Test):
    dtype, tolerance = ml_dtypes.bfloat16, 2**-7


if __name__ == "__main__":
    unittest.main()
