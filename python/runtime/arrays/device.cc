#include "python/runtime/arrays/device.h"

#include <set>

#include "th/THCuda.h"

namespace thnn::python {
namespace {

thread_local std::set<int> devices_with_chosen_stream;

bool succeeded(bool outcome) { return outcome || raise_th_error(); }

}  // namespace

bool require_cuda() {
  static bool loaded = false;
  if (!loaded) loaded = static_cast<bool>(Ref(call_helper("thnn.cuda", "_ordinal", Py_None)));
  return loaded;
}

void* current_stream(int device) {
  void* stream = THCuda_getStream(device);
  THClearLastError();
  return stream;
}

bool mark_stream_chosen(int device, bool chosen) {
  const bool before = devices_with_chosen_stream.erase(device) > 0;
  if (chosen) devices_with_chosen_stream.insert(device);
  return before;
}

bool keep_until_done(Loans& loans) {
  for (Loan& loan : loans) {
    if (loan.tensor.device == TH_CPU || loan.offers_stream) continue;
    const bool foreign = loan.source == Source::kDlpack;
    THStorage* storage = foreign ? share_memory(&loan.tensor) : loan.tensor.storage;
    const bool kept = succeeded((storage || !foreign) && THCuda_keepUntilDone(storage));
    if (foreign) THStorage_release(storage);
    if (!kept) return false;
  }
  return true;
}

bool DeviceScope::enter_cuda(Loans& loans, bool auto_gpu) {
  if (!require_cuda()) return false;
  const Loan* offering = nullptr;
  for (const Loan& loan : loans) {
    if (device_ == TH_CPU) device_ = loan.tensor.device;
    if (!offering && loan.offers_stream && loan.tensor.device == device_) offering = &loan;
  }
  call_stream_ = own_stream_ = current_stream(device_);
  if (offering && offering->stream != own_stream_ && !loans.keeps_results() &&
      !devices_with_chosen_stream.count(device_)) {
    if (!succeeded(THCuda_setStream(device_, offering->stream, /*ordered=*/false))) return false;
    call_stream_ = offering->stream;
  }
  for (const Loan& loan : loans) {
    const int device = loan.tensor.device;
    if (device == TH_CPU || loan.source == Source::kFresh) continue;
    const bool own = loan.source == Source::kOwn;
    if (own && device != device_) continue;
    if (!link(device, own ? own_stream_ : loan.stream)) return false;
  }
  if (const int current = auto_gpu ? THCuda_getDevice() : device_; current != device_) {
    if (!succeeded(current != TH_CPU && THCuda_setDevice(device_))) return false;
    previous_device_ = current;
  }
  return true;
}

bool DeviceScope::link(int device, void* other) {
  void* call = device == device_ ? call_stream_ : current_stream(device);
  if (other == call) return true;
  for (const Link& earlier : links_) {
    if (earlier.device == device && earlier.other == other) return true;
  }
  links_.push_back({device, other, call});
  return succeeded(THCuda_orderStreams(device, other, call));
}

// These undo what has just worked, after the call's own outcome has been read. If the device has
// failed since, the next call reports it.
void DeviceScope::leave() {
  for (const Link& link : links_) THCuda_orderStreams(link.device, link.call, link.other);
  if (call_stream_ != own_stream_) THCuda_setStream(device_, own_stream_, /*ordered=*/false);
  if (previous_device_ != TH_CPU) THCuda_setDevice(previous_device_);
}

}  // namespace thnn::python
