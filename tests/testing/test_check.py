"""`check` finds each kind of planted bug and shrinks it, and passes what is correct."""

import subprocess
import sys

import borrowed
import counting
import numpy as np
import par
import planted
import pytest

import tests.cuda.python.fake_backend  # noqa: F401
import thnn
from tests.layers.checks import threads
from thnn import _columns
from thnn.testing import _calls, _choices, _illegal, _kernels, _solver, check, legal_calls

ops = planted.ops


def failure(op, **options):
    """The report's first line, and the variables after each of its calls has been run."""
    with pytest.raises(AssertionError) as raised:
        check(op, **options)
    headline, *program = str(raised.value).split("\n\n")
    scope, after = {}, []
    with threads(1):
        for block in program:
            exec(block, scope)
            after.append(dict(scope))
    return headline, *after[1:]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("op", "words", "shape"),
    [
        (ops.skips_the_fourth, "never writes y[0, 3]", (1, 4)),
        (ops.adds_to_its_result, "what a result held before: y[0] is nan", (1,)),
        (ops.writes_pairs, "writes outside y", (3,)),
        (ops.reads_too_far, "reads outside its inputs", (2,)),
        (ops.is_not_elementwise, "y overlaps x: y[1]", (2,)),
        (ops.ignores_strides, "layout matters: y[1]", (2,)),
        (ops.restarts_in_each_thread, "number of threads matters", (4096,)),
        (ops.differs_in_float, "types disagree: y[0]", (1,)),
        (ops.drifts_in_bfloat16, "types disagree: y[0]", (1,)),
        (ops.lacks_a_mode, "never writes y[0]", (1,)),
        (ops.ignores_its_mark, "layout matters: y[1]", (2,)),
        (ops.trusts_indices, "writes outside y", (1,)),
        (ops.looks_at_the_first_row, "against [INDEPENDENT]: y[0, 0]", (2, 1)),
        (ops.forgets_the_batch, "dw is not the gradient of w", (2, 1)),
        (ops.forgets_the_scale, "dx is not the gradient of x", (1,)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_bug_is_found_and_shrunk(op, words, shape, seed):
    headline, first, *_ = failure(op, seed=seed)
    assert headline.startswith(op.__name__) and words in headline
    assert first["x"].shape == shape


def test_the_printed_call_shows_an_unwritten_result():
    _, after = failure(ops.skips_the_fourth)
    assert np.isnan(after["y"]).tolist() == [[False, False, False, True]]


def test_the_printed_call_shows_a_changed_input():
    headline, after = failure(ops.changes_its_input)
    assert "changes x, against its marks" in headline
    assert after["x"].size == 2 and after["x"].flat[1] == 9


@pytest.mark.parametrize(
    "op", [ops.is_not_elementwise, ops.ignores_strides, ops.restarts_in_each_thread]
)
def test_the_printed_calls_disagree(op):
    _, first, second = failure(op)
    assert not np.array_equal(first["y"], second["y"])


def test_empty_axes_are_drawn():
    headline, after = failure(ops.forgets_an_empty_sum, examples=60)
    assert "never writes y[0]" in headline and after["x"].shape == (0,)


def test_a_call_with_an_empty_axis_grows_no_larger_than_others():
    kernel = _kernels.Kernel(thnn.ops.VolumetricUpSamplingNearest_updateOutput)
    for seed in range(100):
        solver = _solver.Solver(kernel, _choices.Choices(str(seed)), {})
        solver.grow(["input"], 70_000)
        assert 0 < np.prod(solver.shapes(["input"])["input"]) < 3 * 70_000


def test_a_sum_in_16_bits_is_found():
    headline, narrow, wide = failure(ops.sums_in_storage)
    assert "types disagree" in headline
    assert (narrow["x"].itemsize, wide["x"].itemsize) == (2, 4)


def test_a_type_may_refuse_only_what_it_cannot_count():
    def options(limit, explains):
        return {"values": {"refuses*": {"limit": limit, "explains": explains, "n": [3, 200, 300]}}}

    check(ops.refuses_long_rows, **options(256, True))
    for limit, explains in (128, True), (256, False):
        with pytest.raises(AssertionError, match="types disagree: only the first call raises"):
            check(ops.refuses_long_rows, **options(limit, explains))


def test_the_tensors_of_a_list_are_guarded():
    headline, after = failure(ops.spoils_a_list)
    assert "changes xs[1], against its marks" in headline
    assert len(after["xs"]) == 2 and after["xs"][1].tolist() == [9]


def test_a_list_of_integers_is_spoilt():
    assert "writes outside y" in failure(ops.trusts_a_list, examples=200, largest=0)[0]


def test_a_kernel_may_refuse_a_result_with_a_stale_shape():
    counts = check(thnn.ops.GRUFused_updateGradInput, examples=60, largest=0)
    assert counts["GRUFused_updateGradInput"]["layouts"] >= 60


def test_a_buffer_comes_with_a_stale_shape():
    assert "layout matters: y[0] is nan" in failure(ops.keeps_a_large_buffer, examples=60)[0]


def test_int32_indices_are_compared(monkeypatch):
    function = par.Floatgather

    def spoilt(x, indices, *results):
        function(x, indices[::-1] if indices.dtype == np.int32 else indices, *results)

    spoilt.__name__, spoilt.__module__ = function.__name__, "par"
    column = _kernels._column(function)._replace(function=spoilt)
    monkeypatch.setattr(_kernels.Kernel, "columns", [column])
    with pytest.raises(AssertionError, match="it matters that indices is int32"):
        check(par.ops.gather, values={"gather": {"indices": (0, "n")}}, skip="*:illegal")


def test_every_kind_of_parameter():
    values = {"gather": {"indices": (0, "n")}, "pick": {"places": (0, "n")}}
    # One trusts its indices, and the other returns a stride.
    counts = check(par, values=values, skip=["gather:illegal", "step:layouts"], largest=2000)
    assert all(count["memory"] >= 20 for count in counts.values())
    assert counts["stack"].keys() >= {"overlaps", "types", "illegal"}
    assert counts["gather"]["indices"] and not counts["rank"]["indices"]
    assert {call["mode"] for call in legal_calls(par.ops.fold)} == set(par.Mode)
    for call in legal_calls(par.ops.stack, np.float16):
        np.testing.assert_array_equal(par.ops.stack(**call), np.stack(call["xs"]))
        assert call["xs"][0].dtype == np.float16


def test_plain_c_functions():
    counts = check(borrowed)
    assert counts.keys() == {"adler32", "crc32", "scipy_cblas_sgemv"}
    assert all(count.keys() >= {"memory", "layouts", "illegal"} for count in counts.values())


def test_defaults_are_drawn():
    calls = legal_calls(ops.needs_its_defaults)
    assert {call["label"] for call in calls} == {"a"}
    assert {1.1} < {call["offset"] for call in calls}
    check(ops.needs_its_defaults)


@pytest.fixture
def judged(monkeypatch):
    """Each illegal call, with its outcome."""
    seen, judge = [], _illegal._judge

    def recorded(call):
        seen.append((call, judge(call)))
        return seen[-1][1]

    monkeypatch.setattr(_illegal, "_judge", recorded)
    return seen


def test_a_call_that_is_only_slow_is_not_made_or_counted(judged):
    counts = check(ops.strided_sum, largest=0)["strided_sum"]
    slow = sum(outcome is None for _, outcome in judged)
    assert slow and counts["illegal"] == 3 * counts["memory"] - slow


def test_illegal_calls_share_tensors_and_use_two_threads(judged):
    check(ops.product, examples=150, largest=0, skip="*:[!i]*")
    assert {call.threads for call, _ in judged} == {2}
    aliased = [(call, outcome) for call, outcome in judged if call.overlap and outcome]
    assert {call.overlap[2] for call, _ in aliased} == {0, 1, "reversed", "same"}
    check(ops.block_starts, examples=60, largest=0, skip="*:[!i]*")
    call = next(call for call, ran in judged if ran and "also passed as" in str(ran.error))
    with threads(1), pytest.raises(ValueError, match="also passed as"):
        exec(_calls.program((call,)), {})


def test_a_reversed_alias():
    first, second = thnn.testing.overlapping(np.arange(3.0), np.empty(3), "reversed")
    assert second.tolist() == [2, 1, 0] and second.base is first.base


def test_illegal_calls_reach_what_hooks_keep_away():
    values = {"trusts_indices": {"position": (0, "n")}, "checks_too_late": {"rate": 1}}
    for op in ops.trusts_indices, ops.checks_too_late:
        check(op, values=values, skip="*:illegal")
    assert "writes outside y" in failure(ops.trusts_indices, values=values)[0]
    with pytest.raises(AssertionError, match=r"changes y, though it raises ValueError"):
        check(ops.checks_too_late, values=values, examples=60)


def test_a_device_that_disagrees_is_found(monkeypatch):
    on_device = _columns._by_name(thnn._THCUNN)
    monkeypatch.setitem(on_device, "Abs_updateOutput", [thnn._THCUNN.CudaSquare_updateOutput])
    headline, first, second = failure(thnn.ops.Abs_updateOutput, largest=0)
    assert "devices disagree" in headline
    assert first["input"].device == "cuda:0" and second["input"].size == 1


def test_correct_kernels_pass_with_every_check():
    every = {"memory", "layouts", "overlaps", "threads", "types", "illegal"}
    for op in ops.product, ops.fraction, ops.positives, ops.block_starts:
        assert check(op)[op.__name__].keys() == every
    assert check(ops.fraction_backward)["fraction_backward"].keys() == every | {"gradients"}


def test_kernels_of_integers_pass():
    assert check(counting).keys() == {"count_padding", "embed", "token_bits"}


@pytest.mark.parametrize(
    ("op", "reason", "name", "hook"),
    [
        (ops.logarithm, "not finite", "x", (2.5, 3)),
        (ops.logarithm, "not finite", "x", lambda draw: 3 + np.arange(draw["n"])),
        (ops.picky, "multiple of 1000", "base", [1000, 2000]),
        (ops.opaque, "of type pointer", "handle", 0),
    ],
)
def test_nothing_passes_vacuously(op, reason, name, hook):
    (headline,) = failure(op, examples=3)
    assert reason in headline and f"values={{{op.__name__!r}: {{{name!r}: ...}}}}" in headline
    check(op, values={op.__name__: {name: hook}}, examples=3)


def test_empty_calls_are_not_enough():
    (headline,) = failure(ops.product, values={"product": {"n": 0}}, examples=1)
    assert "an input is empty" in headline


def test_gradients_at_kinks_alone_are_not_enough():
    (headline,) = failure(ops.fraction_backward, values={"fraction": {"x": [0, 1]}}, largest=0)
    assert "no gradient was checked" in headline


def test_tolerances_and_skips():
    check(ops.differs_in_float, tolerances={"differs*": 1000}, examples=3)
    counts = check(ops.differs_in_float, skip=["*:types"], examples=3)
    assert "types" not in counts["differs_in_float"]
    assert check(planted, skip=["[!f]*", "forgets*"], examples=1).keys() == {
        "fraction",
        "fraction_backward",
    }


@pytest.mark.parametrize("target", [planted, ops], ids=["module", "ops"])
def test_one_report_has_every_failing_kernel(target):
    with pytest.raises(AssertionError, match=r"(?s)^changes_its_input: .*\n\nchecks_too_late: "):
        check(target, skip="[!c]*")


def test_a_seed_decides_everything():
    def report(seed):
        with pytest.raises(AssertionError) as raised:
            check(ops.forgets_the_batch, seed=seed)
        return str(raised.value)

    assert report(1) == report(1) != report(2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": {"prodcut": {}}}, "no kernel matches 'prodcut'"),
        ({"values": {"product": {"z": 1}}}, "no parameter or axis named 'z'"),
        ({"tolerances": {"prodcut": 2}}, "no kernel matches"),
        ({"skip": ["product:gradient"]}, "no check matches 'gradient'"),
        ({"examples": 0}, "examples must be positive"),
        ({"skip": ["*"]}, "skip leaves no check"),
        ({"skip": ["*:[!g]*"]}, "skip leaves no check"),
    ],
)
def test_a_slip_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        check(ops.product, **options)


def test_the_target_must_have_kernels():
    with pytest.raises(TypeError, match="expected a generated module"):
        check(np)


def test_the_log_has_the_last_call_and_settings_are_restored(tmp_path):
    with threads(4):
        check(ops.product, examples=1, log=tmp_path / "log")
        assert thnn.get_num_threads() == 4
    assert "product (overlap" in (tmp_path / "log").read_text()


def test_legal_calls():
    calls = legal_calls(ops.product, np.float32, examples=10)
    assert len(calls) == 10 and {call["x"].ndim for call in calls} == {1, 2}
    for call in calls:
        np.testing.assert_array_equal(ops.product(**call), call["x"] * call["w"], strict=True)
    with pytest.raises(ValueError, match="examples must be positive"):
        legal_calls(ops.product, examples=0)


def test_it_is_imported_on_demand_and_needs_no_test_library():
    program = """
import sys, thnn
assert "thnn.testing" not in sys.modules
thnn.testing.check
assert not {"pytest", "hypothesis", "torch"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
