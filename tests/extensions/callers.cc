// Compiled once for each extension, after that extension's C and C++ headers.
#include "tests/extensions/calls.h"

static const Calls& calls = all_calls.emplace_back(Calls{
    NUMBER,
    {SAME_Intfrom_template(), SAME_Intfrom_function(), SAME_Intfrom_static(),
     same::api::from_template(TH_INT, TH_CPU)},
});
