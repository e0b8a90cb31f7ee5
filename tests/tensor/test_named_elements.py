"""A call writes only the elements that it names, and indexing reads no others either."""

import ctypes
import mmap
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import thnn
from tests.tensor.arrays import ON_CPU, assert_same, cpu_only, put, raises
from thnn import ops

ROWS, ROW, WIDTH = 6, 4, mmap.PAGESIZE // 8
NO_ACCESS = 0
AT_ROW = np.arange(ROWS) == ROW
INDEX = np.array([ROW])

VIEWS = {
    "whole": lambda a: a,
    "narrowed": lambda a: a[:, 1:],
    "reversed gaps": lambda a: a[:, ::-3],
}


def check_guarded(call, view, protection):
    """Calls with a matrix that has a page for each row, all but ROW protected, in a child process.
    It must end as a plain copy does."""
    memory = np.frombuffer(mmap.mmap(-1, ROWS * mmap.PAGESIZE)).reshape(ROWS, WIDTH)
    memory[:] = np.arange(memory.size).reshape(memory.shape)
    expected, plain = memory.copy(), view(memory).copy()
    result = call(plain)
    view(expected)[:] = plain

    def guarded():
        protect = ctypes.CDLL(None).mprotect
        for row in memory[:ROW], memory[ROW + 1 :]:
            assert protect(ctypes.c_void_p(row.ctypes.data), row.nbytes, protection) == 0
        np.testing.assert_array_equal(call(view(memory)), result)

    child = multiprocessing.get_context("fork").Process(target=guarded)
    child.start()
    child.join()
    assert child.exitcode == 0
    np.testing.assert_array_equal(memory, expected)
    return plain


def spread(x):
    return np.full((1, x.shape[1]), ROW)


def cover(x):
    return np.repeat(AT_ROW[:, None], x.shape[1], 1)


def ones(x):
    return np.ones((1, x.shape[1]))


def row_as_sparse(x):
    return thnn.SparseTensor([INDEX], ones(x), x.shape)


KEYS = {
    "row": lambda x: [ROW],
    "row and slice": lambda x: ([ROW], slice(1, None)),
    "two arrays": lambda x: ([ROW, ROW - ROWS], [0, -2]),
    "outer product": lambda x: ([[ROW]], [0, 2, 5]),
    "arrays apart": lambda x: ([ROW], None, [3]),
    "mask of rows": lambda x: AT_ROW,
    "whole mask": cover,
    "mask as a tensor": lambda x: thnn.tensor(cover(x)),
}

UPDATES = {
    "index_fill_": lambda x: x.index_fill_(0, INDEX, -1),
    "index_copy_": lambda x: x.index_copy_(0, INDEX, ones(x)),
    "index_add_": lambda x: x.index_add_(0, INDEX, ones(x)),
    "index_add_ of itself": lambda x: x.index_add_(0, INDEX, x[ROW : ROW + 1]),
    "transposed": lambda x: x.t().index_copy_(1, INDEX, ones(x).T).t(),
    "scatter_": lambda x: x.scatter_(0, spread(x), ones(x)),
    "scatter_ a number": lambda x: x.scatter_(0, spread(x), -1),
    "scatter_add_": lambda x: x.scatter_add_(0, spread(x), ones(x)),
    "masked_fill_": lambda x: x.masked_fill_(AT_ROW[:, None], -1),
    "masked_fill out": lambda x: thnn.masked_fill(x[:], cover(x), -1, out=x),
    "add_ sparse": lambda x: x.add_(row_as_sparse(x)),
}

READS = {
    "index_select": lambda x: x.index_select(0, INDEX),
    "transposed": lambda x: x.t().index_select(1, INDEX),
    "gather": lambda x: x.gather(0, spread(x)),
    "masked_select": lambda x: x.masked_select(AT_ROW[:, None]),
}


def cases(name, table):
    return pytest.mark.parametrize(name, table.values(), ids=table)


@cpu_only
@cases("view", VIEWS)
@cases("key", KEYS)
def test_keys(key, view):
    def read_then_write(a):
        x = thnn.from_dlpack(a)
        picked = x[key(x)]
        x[key(x)] = -1
        x[key(x)] += picked * 2
        return picked

    check_guarded(read_then_write, view, NO_ACCESS)


@cpu_only
@cases("view", VIEWS)
@cases("update", UPDATES)
def test_updates(update, view):
    check_guarded(lambda a: update(thnn.from_dlpack(a))[ROW].clone(), view, NO_ACCESS)


@cpu_only
@cases("view", VIEWS)
@cases("read", READS)
def test_reads(read, view):
    check_guarded(lambda a: read(thnn.from_dlpack(a)), view, NO_ACCESS)


@cpu_only
@cases("update", UPDATES)
def test_unaligned_updates(update):
    def unaligned(a):
        return a.view(np.uint8)[:, 1:-7].view(np.float64)

    check_guarded(lambda a: update(thnn.from_dlpack(a))[ROW].clone(), unaligned, mmap.PROT_READ)


BACKEND = thnn.type2backend["torch.DoubleTensor"]


def kernel(name, *arguments):
    getattr(BACKEND, name)(BACKEND.library_state, *arguments)


def lookup_gradient(a):
    buffers = thnn.IntTensor(), None, None
    kernel("LookupTable_accGradParameters", INDEX, ones(a), a, *buffers, False, -1, 1)


def sparse_step(a):
    entry, bias = np.array([[1.0, ROW + 1, 1]]), np.zeros(a.shape[1])
    kernel("SparseLinear_updateParameters", a.T, bias, np.ones(a.T.shape), bias + 1, entry, 0.5)


def index_linear_step(a):
    bias, sizes = np.zeros(a.shape[1]), np.array([1])
    batch = INDEX, 0, np.ones(1), sizes, sizes
    kernel("IndexLinear_accUpdateGradParameters", *batch, ones(a), a, bias, 0, 1)


def likelihood_gradient(a):
    scores, target = np.zeros(a.T.shape), spread(a)[0]
    kernel("ClassNLLCriterion_updateGradInput", scores, target, a.T, False, None, np.ones(1), -100)


LAYERS = {
    "LookupTable": lookup_gradient,
    "renorm": lambda a: kernel("LookupTable_renorm", INDEX.copy(), a, 1, 2),
    "SparseLinear": sparse_step,
    "IndexLinear": index_linear_step,
    "ClassNLLCriterion": likelihood_gradient,
}


@cpu_only
@cases("view", VIEWS)
@cases("layer", LAYERS)
def test_layers(layer, view):
    after = check_guarded(layer, view, mmap.PROT_READ)
    before = view(np.arange(ROWS * WIDTH).reshape(ROWS, WIDTH))
    np.testing.assert_array_equal((after != before).any(1), AT_ROW)


@cpu_only
def test_batch_norm_in_evaluation_writes_no_statistics():
    def evaluate(a):
        output, saved = thnn.DoubleTensor(), (thnn.DoubleTensor(), thnn.DoubleTensor())
        arguments = np.ones((2, ROWS)), output, None, None, a[:, 0], a[:, 1], *saved
        kernel("BatchNormalization_updateOutput", *arguments, False, 0.1, 1e-5)
        return output

    check_guarded(evaluate, VIEWS["whole"], mmap.PROT_READ)


def test_threads_that_update_different_rows_of_a_strided_table_lose_none():
    rows, width = (200, 2000) if ON_CPU else (24, 20)
    whole = put(np.full((rows, width + 1), 2.0))

    def limit(row):
        ops.LookupTable_renorm(put([row]), whole[:, 1:], width, 1)

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(limit, range(rows)))
    assert_same((whole * 10).round(), np.tile([20.0] + [10] * width, (rows, 1)))


def test_a_failed_call_leaves_a_strided_table_alone():
    whole = put(np.full((3, 4), 2.0))
    with raises(IndexError, "idx holds 3"):
        ops.LookupTable_renorm(put([0, 3]), whole[:, 1:], 1, 1)
    assert_same(whole, np.full((3, 4), 2.0))


def test_reading_from_a_view_too_large_to_copy():
    side = 2**30
    x = put([1.0, 2.0, 3.0]).expand(side, side, 3)
    last = put([side - 1, -side])
    assert x[last, 5].tolist() == [[1, 2, 3]] * 2
    assert x[last, last, 1:].tolist() == [[2, 3]] * 2
    assert x[[[0], [-1]], last, [2, 0]].tolist() == [[3, 1]] * 2
    assert x[last, :2, np.array([True, False, True])].tolist() == [[1, 1], [3, 3]]
    tall = put([1.0, 2.0]).expand(side * side, 2)
    assert tall.index_select(0, last).tolist() == [[1, 2]] * 2
    assert tall.gather(0, last[None]).tolist() == [[1, 2]]
