// Reads the descriptors of an extension that any supported thnn generated.
#pragma once

#include "python/runtime/overload_abi.h"

namespace thnn::python {

// A copy in today's layout, which is never freed. Null with an exception.
const Module* adopt_descriptors(const Module& built);

}  // namespace thnn::python
