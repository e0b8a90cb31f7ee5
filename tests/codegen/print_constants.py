"""Prints a program that compiles only if the generator's copies of C constants are right."""

from thnn_codegen.emitters.python.descriptors import MAX_PARAMETERS
from thnn_codegen.model.type_table import MAX_DIMS

print(f"""
#include "python/runtime/abi.h"

static_assert(TH_MAX_DIMS == {MAX_DIMS}, "update MAX_DIMS in the generator");
static_assert(thnn::python::kMaxParameters == {MAX_PARAMETERS},
              "update MAX_PARAMETERS in the generator");

int main() {{}}
""")
