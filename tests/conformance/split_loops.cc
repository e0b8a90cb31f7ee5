// Stands in front of libTH's th::run_ranges, so that even the recorded cases' small loops are cut
// up and shared with the pool's workers.
#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "th/parallel.h"

extern "C" {
TH_EXPORT bool split_loops = false;
TH_EXPORT int64_t divisible_loops = 0;
TH_EXPORT int64_t shared_loops = 0;  // those of which a worker ran a part
}

namespace {

using Body = void (*)(const void*, int64_t, int64_t);

// Only a broken pool takes this long, and it need not be waited for twice.
std::chrono::seconds patience{60};

struct Loop {
  Body body;
  const void* context;
  std::thread::id caller = std::this_thread::get_id();
  // Relaxed, or it would order the ranges and hide their races from the thread sanitizer.
  mutable std::atomic<bool> shared{false};

  // The caller would otherwise finish every range before a worker woke.
  void await_worker() const {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!shared.load(std::memory_order_relaxed)) {
      if (std::chrono::steady_clock::now() >= deadline) {
        patience = {};
        return;
      }
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  }

  static void run(const void* context, int64_t begin, int64_t end) {
    const Loop& loop = *static_cast<const Loop*>(context);
    if (std::this_thread::get_id() == loop.caller) {
      loop.await_worker();
    } else {
      loop.shared.store(true, std::memory_order_relaxed);
    }
    loop.body(loop.context, begin, end);
  }
};

}  // namespace

void th::run_ranges(int64_t count, int64_t cost, Body body, const void* context) {
  static const auto original = [] {
    Dl_info self;
    dladdr(reinterpret_cast<void*>(&run_ranges), &self);
    return reinterpret_cast<decltype(&run_ranges)>(dlsym(RTLD_NEXT, self.dli_sname));
  }();
  if (!split_loops || count < 2 || available_threads() == 1) {
    return original(count, cost, body, context);
  }
  const Loop loop{body, context};
  original(count, kMinParallelWork, Loop::run, &loop);
  ++divisible_loops;
  shared_loops += loop.shared;
}
