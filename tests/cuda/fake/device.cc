// A table of two fake devices behind driver.h. Work runs at once and is logged.
//
// Device memory faults unless a kernel or a copy is running, which catches a host read of it, and
// starts as NaNs, which catches a read of what nothing wrote. What a GPU would punish only now and
// then is noted as a fault: a free that may overtake a use, and work that spoils a capture.
#include "thcunn/device.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <string>
#include <utility>

#include "th/dtype.h"
#include "th/error.h"

namespace thc {
namespace {

constexpr int kDeviceCount = 2;
constexpr int64_t kArenaBytes = int64_t{1} << 30, kGranule = 256;
constexpr size_t kMaxLogBytes = 1 << 20;

std::recursive_mutex mutex;
char* const arena = static_cast<char*>(
    mmap(nullptr, kArenaBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
// For each stream, how much of its work is known to be done. No stream waits for another unasked.
using Progress = std::map<std::pair<int, Stream>, int64_t>;
std::map<std::pair<int, Stream>, Progress> progress_of_stream;
Progress progress_of_host;

struct Allocation {
  int64_t length;
  Progress uses;
  bool is_in_graph;
  int64_t serial;
};
std::map<int64_t, Allocation> allocations;  // by offset
int64_t allocations_made = 0;

std::string events, faults;
Stream captured = nullptr;
bool captured_blocks = false;  // whether the default stream waits for it
bool has_contexts[kDeviceCount] = {};
thread_local int current = driver::kUnbound;

void merge(Progress& into, const Progress& other) {
  for (const auto& [stream, done] : other) into[stream] = std::max(into[stream], done);
}

// What is done by the end of a new piece of work on the stream.
Progress& enqueue(Stream stream) {
  Progress& progress = progress_of_stream[{current, stream}];
  merge(progress, progress_of_host);
  ++progress[{current, stream}];
  return progress;
}

void use(Allocation& allocation, Stream stream) {
  allocation.uses[{current, stream}] = enqueue(stream)[{current, stream}];
}

void note_fault_if(bool condition, const char* fault) {
  if (condition) faults += fault + std::string("\n");
}

std::string number(Stream stream) { return std::to_string(reinterpret_cast<uintptr_t>(stream)); }

void log(const char* action, Stream stream, const std::string& detail = "") {
  const std::lock_guard lock(mutex);
  if (events.size() > kMaxLogBytes) events.clear();
  events += action + (" " + std::to_string(current) + " " + number(stream) + detail + "\n");
}

class MemoryAccess {
 public:
  MemoryAccess() : lock_(mutex) { mprotect(arena, kArenaBytes, PROT_READ | PROT_WRITE); }
  ~MemoryAccess() { mprotect(arena, kArenaBytes, PROT_NONE); }

 private:
  std::lock_guard<std::recursive_mutex> lock_;
};

template <class T>
void multiply(const driver::Gemm& p) {
  using Sum = th::Math<T>;
  const auto at = [](const driver::Gemm::Operand& m, int64_t member, int64_t i, int64_t j) {
    const int64_t offset = m.transposed ? j + i * m.leading : i + j * m.leading;
    return static_cast<T*>(const_cast<void*>(m.data)) + member * m.batch_stride + offset;
  };
  for (int member = 0; member < p.batch; ++member) {
    for (int i = 0; i < p.m; ++i) {
      for (int j = 0; j < p.n; ++j) {
        Sum sum = 0;
        for (int k = 0; k < p.k; ++k)
          sum += Sum(*at(p.a, member, i, k)) * Sum(*at(p.b, member, k, j));
        T& result = *at(p.c, member, i, j);
        result = Sum(p.alpha) * sum + (p.beta == 0 ? Sum(0) : Sum(p.beta) * Sum(result));
      }
    }
  }
}

}  // namespace

void fake::run_kernel(Stream stream, const std::function<void()>& kernel) {
  log("launch", stream);
  const MemoryAccess access;
  kernel();
}

void fake::shuffled(int64_t count, void (*visit)(const void*, int64_t), const void* context) {
  static std::mt19937_64 random;
  int64_t step = random() % count + 1;
  while (std::gcd(step, count) != 1) ++step;
  for (int64_t done = 0, i = random() % count; done < count; ++done, i = (i + step) % count) {
    visit(context, i);
  }
}

namespace driver {

int device_count() { return kDeviceCount; }

int bound_device() { return current; }

void bind(int device) {
  current = device;
  if (device != kUnbound) has_contexts[device] = true;
}

bool has_context(int device) { return has_contexts[device]; }

void* allocate(int64_t bytes, Stream stream) {
  log("allocate", stream);
  const MemoryAccess access;
  const int64_t length = th::ceil_div(std::min(bytes, kArenaBytes + 1), kGranule) * kGranule;
  int64_t offset = 0;
  for (const auto& [start, allocation] : allocations) {
    if (start - offset >= length) break;
    offset = start + allocation.length;
  }
  if (offset + length > kArenaBytes)
    th::fail(TH_MEMORY_ERROR, {"the fake device is out of memory"});
  use(allocations[offset] = {length, {}, is_capturing(stream), ++allocations_made}, stream);
  return std::memset(arena + offset, 0xff, length);
}

void free(void* memory, Stream stream) noexcept {
  log("free", stream);
  const std::lock_guard lock(mutex);
  const auto node = allocations.extract(static_cast<char*>(memory) - arena);
  if (!node) std::abort();
  Progress& done = enqueue(stream);
  for (const auto& [user, needed] : node.mapped().uses) {
    note_fault_if(done[user] < needed, "a free may overtake a use");
  }
  note_fault_if(is_capturing(stream) && !node.mapped().is_in_graph, "a graph frees outside memory");
}

void trim_pool() { log("trim", nullptr); }

void* allocate_mapped(int64_t bytes) { return std::calloc(bytes, 1); }

void copy(void* destination, const void* source, int64_t bytes, Stream stream) {
  log("copy", stream);
  const MemoryAccess access;
  std::memcpy(destination, source, bytes);
}

void zero(void* memory, int64_t bytes, Stream stream) {
  log("zero", stream);
  const MemoryAccess access;
  std::memset(memory, 0, bytes);
}

void synchronize(Stream stream) {
  log("synchronize", stream);
  const std::lock_guard lock(mutex);
  note_fault_if(is_capturing(stream), "a wait spoils a capture");
  merge(progress_of_host, enqueue(stream));
}

void synchronize_device() {
  log("synchronize_device", nullptr);
  const std::lock_guard lock(mutex);
  note_fault_if(captured, "a wait spoils a capture");
  for (const auto& [stream, progress] : progress_of_stream) {
    if (stream.first == current) merge(progress_of_host, progress);
  }
}

void order_streams(Stream first, Stream then) {
  log("wait", then, " " + number(first));
  const std::lock_guard lock(mutex);
  const auto is_in_graph = [](Stream stream) { return stream && stream == captured; };
  note_fault_if(
      (is_capturing(first) || is_capturing(then)) && !(is_in_graph(first) && is_in_graph(then)),
      "an event spoils a capture");
  merge(enqueue(then), enqueue(first));
}

Event record_event(Stream stream) {
  const std::lock_guard lock(mutex);
  note_fault_if(is_capturing(stream), "an event in a graph cannot be queried");
  return new Progress(enqueue(stream));
}

// Work counts as done only once the host has waited for it.
bool retire_event(Event event) {
  const std::lock_guard lock(mutex);
  const auto* marked = static_cast<const Progress*>(event);
  for (const auto& [stream, needed] : *marked) {
    if (progress_of_host[stream] < needed) return false;
  }
  delete marked;
  return true;
}

bool is_capturing(Stream stream) {
  if (current == kUnbound) bind(0);  // as any call of the runtime does
  return captured && (stream ? stream == captured : captured_blocks);
}

void gemm(const Gemm& p, Stream stream) {
  // cuBLAS's own conditions.
  TH_CHECK(p.a.leading >= (p.a.transposed ? p.k : p.m) &&
               p.b.leading >= (p.b.transposed ? p.n : p.k) && p.c.leading >= p.m && !p.c.transposed,
           "cuBLAS would refuse these leading dimensions");
  log("gemm", stream);
  const MemoryAccess access;
  TH_CHECK(th::is_floating(p.dtype), "cuBLAS has no products of this type");
  th::visit_dtype(p.dtype, [&](auto element) { multiply<decltype(element)>(p); });
}

void set_blas_library(const char*) {}

}  // namespace driver
}  // namespace thc

static const char* take(std::string& text) {
  static std::string taken;
  const std::lock_guard lock(thc::mutex);
  taken = std::exchange(text, "");
  return taken.c_str();
}

// A line "action device stream [other stream]" for everything since the last call.
TH_API const char* THCFake_takeLog(void) { return take(thc::events); }

TH_API const char* THCFake_takeFaults(void) { return take(thc::faults); }

// Says that a kernel on this stream of the current device reads the latest allocation still held.
TH_API void THCFake_useNewest(void* stream) {
  const std::lock_guard lock(thc::mutex);
  const auto is_older = [](auto& a, auto& b) { return a.second.serial < b.second.serial; };
  thc::use(std::max_element(thc::allocations.begin(), thc::allocations.end(), is_older)->second,
           stream);
}

TH_API void THCFake_finishAllWork(void) { thc::driver::synchronize_device(); }

TH_API bool THCFake_hasContext(int device) { return thc::has_contexts[device]; }

TH_API void THCFake_setCapturedStream(void* stream, bool blocks) {
  thc::captured = stream;
  thc::captured_blocks = blocks;
}

TH_API int64_t THCFake_allocationCount(void) {
  const std::lock_guard lock(thc::mutex);
  return static_cast<int64_t>(thc::allocations.size());
}
