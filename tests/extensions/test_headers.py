import subprocess

import pytest


@pytest.mark.parametrize("language", ["c", "c++"])
def test_one_file_cannot_include_two_headers_with_one_symbol(language, tmp_path):
    (tmp_path / "th").mkdir()
    (tmp_path / "th/TH.h").write_text("#define TH_API\n")

    def compile_with(*folders):
        source = "".join(f'#include "tests/extensions/{f}/_kernels_c.h"\n' for f in folders)
        command = ["gcc", "-fsyntax-only", f"-I{tmp_path}", "-x", language, "-"]
        return subprocess.run(command, input=source, capture_output=True, text=True)

    assert compile_with("pa", "pa").returncode == 0
    both = compile_with("pa", "pb")
    assert both.returncode != 0
    assert "library_of_SAME_Intfrom_template" in both.stderr
