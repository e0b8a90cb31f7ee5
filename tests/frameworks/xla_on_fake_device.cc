// A handler for XLA's CPU that stands in for its GPU: it moves the buffers to the fake device, and
// calls thnn's CUDA handler with a stream.
#include <vector>

#include "th/THCuda.h"
#include "xla/ffi/api/c_api.h"

namespace {

XLA_FFI_Handler* inner;

struct Twin {
  XLA_FFI_Buffer buffer;
  THTensor *host, *device;
};

int64_t bytes_of(const XLA_FFI_Buffer& buffer) {
  int64_t bytes =
      buffer.dtype == XLA_FFI_DataType_F64 || buffer.dtype == XLA_FFI_DataType_S64 ? 8 : 4;
  for (int axis = 0; axis < buffer.rank; ++axis) bytes *= buffer.dims[axis];
  return bytes;
}

XLA_FFI_Error* outer(XLA_FFI_CallFrame* frame) {
  if (frame->extension_start) return inner(frame);
  THCuda_setDevice(1);
  const int64_t operands = frame->args.size, count = operands + frame->rets.size;
  std::vector<Twin> twins(count);
  std::vector<void*> pointers;
  for (int64_t i = 0; i < count; ++i) {
    Twin& twin = twins[i];
    twin.buffer = *static_cast<XLA_FFI_Buffer*>(i < operands ? frame->args.args[i]
                                                             : frame->rets.rets[i - operands]);
    const int64_t bytes = bytes_of(twin.buffer);
    twin.host = THTensor_newFromData(TH_BYTE, TH_CPU, twin.buffer.data, 1, &bytes, nullptr);
    twin.device = THTensor_newWithSize(TH_BYTE, 1, 1, &bytes);
    THTensor_copy(twin.device, twin.host);
    twin.buffer.data = twin.device->data;
    pointers.push_back(&twin.buffer);
  }
  XLA_FFI_Api api = *frame->api;
  api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args* request) -> XLA_FFI_Error* {
    request->stream = reinterpret_cast<void*>(77);
    return nullptr;
  };
  XLA_FFI_CallFrame own = *frame;
  own.api = &api;
  own.args.args = pointers.data();
  own.rets.rets = pointers.data() + operands;
  THCuda_orderStreams(1, nullptr, reinterpret_cast<void*>(77));
  XLA_FFI_Error* error = inner(&own);
  THCuda_orderStreams(1, reinterpret_cast<void*>(77), nullptr);
  for (int64_t i = 0; i < count; ++i) {
    if (i >= operands) THTensor_copy(twins[i].host, twins[i].device);
    THTensor_free(twins[i].host);
    THTensor_free(twins[i].device);
  }
  THCuda_setDevice(0);
  return error;
}

}  // namespace

extern "C" uint64_t wrap(uint64_t handler) {
  inner = reinterpret_cast<XLA_FFI_Handler*>(handler);
  return reinterpret_cast<uint64_t>(outer);
}
