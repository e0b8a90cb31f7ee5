// Stands in for the GPU's launch.cuh: a block's threads are threads of the host, with real
// barriers.
#pragma once

#include <pthread.h>

#include <cstdint>
#include <thread>
#include <vector>

#include "thcunn/device.h"
#include "thcunn/queue.h"

#define THC_DEVICE

namespace thc {

// Each program goes without the barrier after its phase of this number, if it has one.
inline int missing_barrier = -1;

// The sanitizer takes a late waker at a barrier to have waited for those already at its next use,
// which hides races. So two barriers take turns.
class Barrier {
 public:
  Barrier() {
    for (pthread_barrier_t& barrier : pair_) pthread_barrier_init(&barrier, nullptr, kBlockSize);
  }
  ~Barrier() {
    for (pthread_barrier_t& barrier : pair_) pthread_barrier_destroy(&barrier);
  }
  void wait(int thread) { pthread_barrier_wait(&pair_[turn_[thread] ^= 1]); }

 private:
  pthread_barrier_t pair_[2];
  int turn_[kBlockSize] = {};
};

struct Block {
  int64_t number;
  int thread;
  Barrier* barrier;
  mutable int phases = 0;

  int64_t index() const { return number; }

  template <class T>
  T* shared() const {
    alignas(T) static char memory[kBlockSize * sizeof(T)];
    return reinterpret_cast<T*>(memory);
  }

  template <class Phase>
  void phase(const Phase& work) const {
    work(thread);
    if (phases++ != missing_barrier) barrier->wait(thread);
  }

  template <class Phase>
  void last_phase(const Phase& work) const {
    work(thread);
  }
};

template <class T>
void atomic_add(T* target, T value);

template <class Program>
void launch(const Queue& queue, int64_t blocks, const Program& program) {
  Barrier barrier;
  const auto run_blocks = [&](int thread) {
    for (int64_t block = 0; block < blocks; ++block) {
      program(Block{block, thread, &barrier});
      barrier.wait(thread);  // the next block takes over the shared memory
    }
  };
  fake::run_kernel(queue.stream(), [&] {
    std::vector<std::thread> threads;
    for (int thread = 0; thread < kBlockSize; ++thread) threads.emplace_back(run_blocks, thread);
    for (std::thread& thread : threads) thread.join();
  });
}

}  // namespace thc
