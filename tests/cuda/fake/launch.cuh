// Stands in for the GPU's launch.cuh: runs a program's blocks, and the threads of each phase, on
// the host in shuffled order.
#pragma once

#include <cstdint>
#include <cstring>

#include "thcunn/device.h"
#include "thcunn/queue.h"

#define THC_DEVICE

namespace thc {

struct Block {
  int64_t number;

  int64_t index() const { return number; }

  template <class T>
  T* shared() const {
    alignas(T) static char memory[kBlockSize * sizeof(T)];
    return static_cast<T*>(std::memset(memory, 0xff, sizeof memory));
  }

  template <class Phase>
  void phase(const Phase& work) const {
    fake::shuffled(kBlockSize, [&](int64_t thread) { work(static_cast<int>(thread)); });
  }

  template <class Phase>
  void last_phase(const Phase& work) const {
    phase(work);
  }
};

template <class T>
void atomic_add(T* target, T value) {
  *target += value;
}

template <class Program>
void launch(const Queue& queue, int64_t blocks, const Program& program) {
  static_assert(sizeof(Program) + sizeof(void*) <= 4096, "too large for a kernel's parameters");
  TH_CHECK(blocks > 0, "a launch needs at least one block");
  const auto kernel = [&] {
    if (queue.failed() && *queue.failed()) return;
    fake::shuffled(blocks, [&](int64_t block) { program(Block{block}); });
  };
  fake::run_kernel(queue.stream(), std::cref(kernel));
}

}  // namespace thc
