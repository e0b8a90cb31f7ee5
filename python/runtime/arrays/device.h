// The device and the stream on which a call with CUDA tensors runs.
#pragma once

#include <exception>
#include <new>
#include <vector>

#include "python/runtime/arrays/loan.h"

namespace thnn::python {

// Loads the CUDA backend. False, with an exception that says why, if there is none.
bool require_cuda();
// The thread's stream for a device; the default stream until the backend is loaded.
void* current_stream(int device);
// Notes whether the thread's stream is one that thnn.cuda.stream() chose, and returns the old note.
bool mark_stream_chosen(int device, bool chosen);

// A call runs on the stream that the user chose, or else on the current stream of the library that
// its arrays come from, or else on the thread's own. It waits for every other stream on which an
// argument is in use, and those then wait for it. None of this blocks the host.
class DeviceScope {
 public:
  DeviceScope() = default;
  DeviceScope(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (device_ != TH_CPU) leave();
  }

  // With `auto_gpu`, the first CUDA tensor's device also becomes current. False with an exception.
  bool enter(Loans& loans, bool auto_gpu) {
    return !loans.has_cuda() || enter_cuda(loans, auto_gpu);
  }

 private:
  struct Link {
    int device;
    void* other;
    void* call;
  };

  bool enter_cuda(Loans& loans, bool auto_gpu);
  bool link(int device, void* other);
  void leave();

  int device_ = TH_CPU;
  int previous_device_ = TH_CPU;
  void* own_stream_ = nullptr;
  void* call_stream_ = nullptr;
  std::vector<Link> links_;
};

// After a call: keeps the arrays whose owners cannot know when the device is done with them. False
// with an exception.
bool keep_until_done(Loans& loans);

// Runs C code on the lent arrays, without the GIL if `release`. False, with an exception, if it
// recorded an error.
template <typename Work>
bool run_lent(Loans& loans, bool release, bool auto_gpu, Work work) {
  DeviceScope device;
  if (!device.enter(loans, auto_gpu) || !loans.check()) return false;
  PyThreadState* thread = release ? PyEval_SaveThread() : nullptr;
  try {
    work();
  } catch (const std::bad_alloc&) {
    THSetLastError(TH_MEMORY_ERROR, "out of memory");
  } catch (const std::exception& error) {
    THSetLastError(TH_RUNTIME_ERROR, error.what());
  }
  if (thread) PyEval_RestoreThread(thread);
  const bool succeeded = THGetLastErrorKind() == TH_OK || raise_th_error();
  return (!loans.has_cuda() || keep_until_done(loans)) && succeeded;
}

}  // namespace thnn::python
