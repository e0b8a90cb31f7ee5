"""The reader behind //benchmarks/gpu:static, on listings in the form that nvdisasm prints."""

from benchmarks.gpu import sass

LOAD, STORE = "LDG.E.128 R4, desc[UR4][R2.64]", "STG.E.128 desc[UR4][R2.64], R4"


def listing(name, *lines):
    text = f'\t.section\t.text.{name},"ax",@progbits\n\t.align\t128\n{name}:\n'
    for number, line in enumerate([*lines, ".L_x_99:", "BRA `(.L_x_99)", "NOP"]):
        text += f"{line}\n" if line.endswith(":") else f"        /*{number:03x}0*/     {line} ;\n"
    return text


def code(*lines):
    return dict(sass.kernels(listing("kernel", *lines)))["kernel"]


def test_each_section_is_a_kernel():
    text = listing("a", LOAD, "EXIT") + listing("b", "LDS R0, [R1]", "LDC R1, c[0x0][0x28]", "EXIT")
    assert {name: c.main_path for name, c in sass.kernels(text)} == {"a": (16, 2), "b": (0, 3)}


def test_accesses_have_their_widths():
    accesses = ["LDG.E", "LDG.E.U16", "STG.E.U8", "LDG.E.64.CONSTANT", "REDG.E.ADD.F64.RN"]
    assert [code(f"{each} R0, [R2.64]", "EXIT").main_path.bytes for each in accesses] == [
        4,
        2,
        1,
        8,
        8,
    ]


def test_a_spill_is_not_a_local_array():
    assert code("STL [R1], R2", "LDL R3, [R4]", "EXIT").spills == 0
    assert code('STL [R1], R2    (*"SpillRefill"*)', "LDL R3, [R4]", "EXIT").spills == 1


def test_the_main_path_moves_most_in_fewest_instructions():
    tail = ["LDG.E R0, [R2.64]", "EXIT"]
    detour = ["@!P2 BRA `(.L_x_1)", "FMUL R4, R4, R4", ".L_x_1:"]
    found = code("@P0 EXIT", "@P1 BRA `(.L_x_0)", *tail, ".L_x_0:", LOAD, *detour, STORE, "EXIT")
    assert found.main_path == (32, 6)


def test_a_loop_runs_once():
    assert code(".L_x_0:", LOAD, "@P0 BRA `(.L_x_0)", STORE, "EXIT").main_path == (32, 4)


def test_a_call_costs_its_routine_and_may_be_a_wide_division():
    def calling(routine):
        body = [f"{routine}:", "I2F.U64.RP R8, R4", "RET.REL.NODEC R4 `(kernel)"]
        return code(f"CALL.REL.NOINC `({routine})", "EXIT", *body)

    integers = calling("$__internal_0_$__cuda_sm20_div_s64")
    assert (integers.wide_divisions, integers.main_path) == (1, (0, 4))
    assert calling("$__internal_1_$__cuda_sm20_rem_u64").wide_divisions == 1
    assert calling("$__internal_2_$__cuda_sm20_div_rn_f64_full").wide_divisions == 0
