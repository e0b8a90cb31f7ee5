import unittest
from pathlib import Path

import llm
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from tokens import counting

import thnn
from thnn import nn

EPSILON = 1e-5


class RMSNorm(nn.Layer):
    kernel = llm.ops.rms_norm
    learned = ("weight",)
    epsilon: float = EPSILON


def rms_norm(x, weight):
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + EPSILON) * weight


def numeric_gradient(loss, x, step=1e-6):
    nudges = step * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(loss(x + d) - loss(x - d)) / (2 * step) for d in nudges], x.shape)


class LlmTest(unittest.TestCase):
    def setUp(self):
        self.random = np.random.default_rng(0).standard_normal

    def test_rms_norm(self):
        for dtype, tolerance in [(np.float32, 1e-6), (np.float64, 1e-14)]:
            for shape in [(7,), (3, 7), (2, 3, 7), (0, 7)]:
                x, weight = self.random(shape, dtype), self.random(7, dtype)
                output, scale = llm.ops.rms_norm(x, weight, EPSILON)
                self.assertEqual((output.dtype, scale.shape), (dtype, shape[:-1]))
                assert_allclose(output, rms_norm(x, weight), rtol=tolerance)

    def test_rms_norm_backward(self):
        x, weight, seed = self.random((2, 3, 5)), self.random(5), self.random((2, 3, 5))
        _, scale = llm.ops.rms_norm(x, weight, EPSILON)
        grad_x, grad_weight = llm.ops.rms_norm_backward(x, weight, scale, seed)
        by_x = numeric_gradient(lambda x: np.sum(rms_norm(x, weight) * seed), x)
        by_weight = numeric_gradient(lambda w: np.sum(rms_norm(x, w) * seed), weight)
        assert_allclose(grad_x, by_x, atol=1e-7)
        assert_allclose(grad_weight, by_weight, atol=1e-7)

    def test_rms_norm_as_a_module(self):
        layer, x, seed = RMSNorm(5).double(), self.random((2, 5)), self.random((2, 5))
        weight = layer.weight.numpy()
        assert_allclose(layer(x), rms_norm(x, weight))
        layer.backward(x, seed)
        by_weight = numeric_gradient(lambda w: np.sum(rms_norm(x, w) * seed), weight)
        assert_allclose(layer.gradWeight, by_weight, atol=1e-7)

    def test_rotary_multiplies_complex_numbers(self):
        x, angles = self.random((2, 5, 8)), self.random((5, 4))
        expected = (x.view(complex) * np.exp(1j * angles)).view(float)
        assert_allclose(llm.ops.rotary(x, angles), expected, atol=1e-14)

    def test_a_shape_mismatch_names_both_arguments(self):
        with self.assertRaises(ValueError) as caught:
            llm.ops.rms_norm(np.ones((2, 4)), np.ones(5), EPSILON)
        self.assertIn("input", str(caught.exception))
        self.assertIn("weight", str(caught.exception))
        with self.assertRaisesRegex(ValueError, "input"):
            llm.ops.rotary(np.ones((5, 9)), np.ones((5, 4)))

    def test_the_stub_lies_beside_the_module(self):
        self.assertIn("rms_norm", Path(llm.__file__).with_suffix(".pyi").read_text())

    def test_integer_types_and_results(self):
        for dtype in (np.int32, np.int64):
            self.assertEqual(counting.ops.count_padding(np.array([4, 0, 0, 9], dtype), 0), 2)
        self.assertEqual((counting.Inttoken_bits(), counting.Longtoken_bits()), (32, 64))
        with self.assertRaises(TypeError):
            counting.ops.count_padding(np.ones(3), 0)

    def test_extensions_take_each_others_tensors(self):
        table, weight = self.random((10, 4), np.float32), np.ones(4, np.float32)
        embedded = thnn.FloatTensor()
        counting.Longembed(np.array([7, 2]), table, embedded)
        assert_array_equal(np.asarray(embedded), table[[7, 2]])
        output, _ = llm.ops.rms_norm(embedded, thnn.tensor(weight), EPSILON)
        self.assertIs(type(output), type(embedded))
        assert_allclose(np.asarray(output), rms_norm(table[[7, 2]], weight), rtol=1e-6)
        with self.assertRaisesRegex(IndexError, "tokens holds 10"):
            counting.ops.embed(np.array([10]), table)


if __name__ == "__main__":
    unittest.main()
