// What the fake launcher asks of the fake device table.
#pragma once

#include <cstdint>
#include <functional>

#include "th/TH.h"
#include "thcunn/driver.h"

namespace thc::fake {

// Logs a launch, and runs it at once with device memory readable.
TH_EXPORT void run_kernel(Stream stream, const std::function<void()>& kernel);

// Calls visit(context, i) for each i < count, in a new order every time.
TH_EXPORT void shuffled(int64_t count, void (*visit)(const void*, int64_t), const void* context);

template <class Visit>
void shuffled(int64_t count, const Visit& visit) {
  shuffled(
      count, [](const void* context, int64_t i) { (*static_cast<const Visit*>(context))(i); },
      &visit);
}

}  // namespace thc::fake
