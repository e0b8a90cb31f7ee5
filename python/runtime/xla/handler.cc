#include "python/runtime/xla/handler.h"

#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "python/runtime/call/operands.h"
#include "th/THCuda.h"
#include "th/error.h"
#include "th/layout.h"
#include "th/tensor.h"
#include "xla/ffi/api/c_api.h"

namespace thnn::python::xla {
namespace {

struct Prepared {
  const Kernel* kernel;
  std::vector<std::vector<Buffer>> buffers;
  int number_size;
  std::vector<Value> values;
  // What those point at.
  std::list<std::string> texts;
  std::list<std::vector<int64_t>> integers;
  std::list<THLongStorage> lists;
};

// By name, for the CPU and for CUDA. XLA's threads may outlive static destructors.
auto* const calls = new std::map<std::string, std::unique_ptr<const Prepared>, std::less<>>[2];
std::shared_mutex calls_mutex;

const Prepared& find(bool cuda, std::string_view name) {
  const std::shared_lock lock(calls_mutex);
  const auto found = calls[cuda].find(name);
  if (found != calls[cuda].end()) return *found->second;
  th::fail(TH_TYPE_ERROR, {std::string(name).c_str(), " has no kernel for ",
                           cuda ? "CUDA" : "the CPU", ", or was traced in another process"});
}

void require(bool succeeded) {
  if (!succeeded) th::rethrow_last_error();
}

// Makes XLA's stream the thread's. XLA has made its device current.
class OnStream {
 public:
  explicit OnStream(const XLA_FFI_CallFrame& frame) : device(THCuda_getDevice()) {
    require(device != TH_CPU);
    XLA_FFI_Stream_Get_Args request{XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, frame.ctx, {}};
    if (XLA_FFI_Error* error = frame.api->XLA_FFI_Stream_Get(&request)) {
      XLA_FFI_Error_Destroy_Args unused{XLA_FFI_Error_Destroy_Args_STRUCT_SIZE, nullptr, error};
      frame.api->XLA_FFI_Error_Destroy(&unused);
      th::fail(TH_RUNTIME_ERROR, {"XLA gave this call no CUDA stream"});
    }
    previous_ = THCuda_getStream(device);
    require(THCuda_setStream(device, request.stream, /*ordered=*/false));
  }
  ~OnStream() { THCuda_setStream(device, previous_, /*ordered=*/false); }

  const int device;

 private:
  void* previous_;
};

// Without x64, JAX has int32 and float32 where a kernel has 64 bits. Those go through copies.
class Run {
 public:
  Run(const XLA_FFI_CallFrame& frame, const Prepared& call, int device)
      : frame_(frame), call_(call), device_(device) {}
  ~Run() {
    for (THTensor& tensor : owned_) THTensor_destroy(&tensor);
  }

  void operator()() {
    const Kernel& kernel = *call_.kernel;
    THTensor tensors[kMaxParameters];
    Value values[kMaxParameters], result;
    std::memcpy(values, call_.values.data(), call_.values.size() * sizeof(Value));
    bool has_indices = false;
    for (int i = 0; i < kernel.parameter_count; ++i) {
      const Parameter& parameter = kernel.parameters[i];
      const std::vector<Buffer>& buffers = call_.buffers[i];
      if (buffers.empty()) {
        const bool is_needed =
            parameter.supply == Supply::kScratch && !(parameter.flags & kOptional);
        if (is_needed) values[i].tensor = &own(parameter.dtype, device_);
      } else if (parameter.type == Type::kTensor) {
        tensors[i] = view(buffers[0]);
        values[i].tensor = &as_declared(parameter, tensors[i]);
        has_indices |= parameter.flags & kIndex;
      } else if (parameter.type == Type::kTensors) {
        values[i].pointer = list_of(buffers);
      } else {
        values[i].generator = generator_from(view(buffers[0]));
      }
    }
    kernel.call(kernel.symbol, values, &result);
    require(THGetLastErrorKind() == TH_OK);
    // No later call of thnn may come to raise a bad index.
    if (has_indices && device_ != TH_CPU) require(THCuda_synchronize(device_));

    for (int i = 0; i < kernel.parameter_count; ++i) {
      const Parameter& parameter = kernel.parameters[i];
      if (parameter.role == Role::kRead || call_.buffers[i].empty()) continue;
      if (values[i].tensor == &tensors[i]) continue;
      // Waiting for a GPU is not worth it for the places that a layer saves.
      const bool is_exempt =
          device_ != TH_CPU && parameter.flags & kSaved && parameter.flags & kIndex;
      if (parameter.dtype == TH_LONG && !is_exempt) {
        const THTensor& host = on_host(*values[i].tensor);
        const auto* data = static_cast<const int64_t*>(host.data);
        for (int64_t j = 0, n = th::numel(host); j < n; ++j)
          expect_32_bits(parameter.name, data[j]);
      }
      th::copy(tensors[i], *values[i].tensor);
    }
    if (kernel.result != Type::kVoid) deliver(result);
  }

 private:
  THTensor view(Buffer buffer) const {
    const int64_t result = buffer.place - frame_.args.size;
    const auto& given = *static_cast<const XLA_FFI_Buffer*>(
        result < 0 ? frame_.args.args[buffer.place] : frame_.rets.rets[result]);
    return th::row_major(given.data, buffer.dtype, device_,
                         th::Shape(static_cast<int>(given.rank), given.dims));
  }

  THTensor& own(int dtype, int device) {
    THTensor& tensor = owned_.emplace_back();
    THTensor_init(&tensor, static_cast<THDtype>(dtype), device);
    return tensor;
  }

  THTensor& as_declared(const Parameter& parameter, THTensor& given) {
    if (given.dtype == parameter.dtype || is_narrow_index(parameter, given)) return given;
    THTensor& wide = own(parameter.dtype, device_);
    th::resize(wide, th::Shape(given));
    if (parameter.role != Role::kOut) th::copy(wide, given);
    return wide;
  }

  const THTensor& on_host(const THTensor& tensor) {
    if (tensor.device == TH_CPU) return tensor;
    THTensor& host = own(tensor.dtype, TH_CPU);
    th::resize(host, th::Shape(tensor));
    th::copy(host, tensor);
    return host;
  }

  THTensorList* list_of(const std::vector<Buffer>& buffers) {
    auto& [pointers, list] = lists_.emplace_back();
    for (const Buffer buffer : buffers) pointers.push_back(&owned_.emplace_back(view(buffer)));
    return &(list = {pointers.data(), static_cast<int64_t>(pointers.size())});
  }

  THGenerator* generator_from(const THTensor& halves) {
    uint64_t seed;
    std::memcpy(&seed, on_host(halves).data, sizeof seed);
    THGenerator* generator =
        generators_.emplace_back(THGenerator_new(seed), THGenerator_free).get();
    require(generator);
    return generator;
  }

  void expect_32_bits(const char* name, int64_t value, bool is_signed = true) const {
    if (value == (is_signed ? int64_t{int32_t(value)} : int64_t{uint32_t(value)})) return;
    th::fail(TH_OVERFLOW_ERROR, {call_.kernel->name, ": ", name, " holds ", value,
                                 ", which needs 64 bits; set jax_enable_x64"});
  }

  void deliver(Value number) {
    const Type type = call_.kernel->result;
    const int64_t size = call_.number_size;
    if (size == 4 && (type == Type::kInt64 || type == Type::kUInt64)) {
      expect_32_bits("the result", number.integer, type == Type::kInt64);
    } else if (size == 4 && (type == Type::kFloat || type == Type::kDouble)) {
      const float real = static_cast<float>(number.real);
      std::memcpy(&number, &real, sizeof real);
    }
    void* result = static_cast<const XLA_FFI_Buffer*>(frame_.rets.rets[0])->data;
    th::copy(th::row_major(result, TH_BYTE, device_, {size}),
             th::row_major(&number, TH_BYTE, TH_CPU, {size}));
  }

  const XLA_FFI_CallFrame& frame_;
  const Prepared& call_;
  int device_;
  std::list<THTensor> owned_;
  std::list<std::pair<std::vector<THTensor*>, THTensorList>> lists_;
  std::vector<std::unique_ptr<THGenerator, void (*)(THGenerator*)>> generators_;
};

template <bool kCuda>
XLA_FFI_Error* handle(XLA_FFI_CallFrame* frame) {
  if (frame->extension_start && frame->extension_start->type == XLA_FFI_Extension_Metadata) {
    XLA_FFI_Metadata& metadata =
        *reinterpret_cast<XLA_FFI_Metadata_Extension*>(frame->extension_start)->metadata;
    // The oldest version that has all that this file uses. XLA drops a handler that is too new.
    metadata.api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, 0, 1};
    metadata.traits = 0;
    return nullptr;
  }
  const bool succeeded = th::guarded(nullptr, [&] {
    TH_CHECK(frame->attrs.size == 1 && frame->attrs.types[0] == XLA_FFI_AttrType_STRING,
             "a call of thnn has one attribute, its name");
    const auto& name = *static_cast<const XLA_FFI_ByteSpan*>(frame->attrs.attrs[0]);
    const Prepared& call = find(kCuda, {name.ptr, name.len});
    std::optional<OnStream> stream;
    Run(*frame, call, kCuda ? stream.emplace(*frame).device : TH_CPU)();
    return true;
  });
  if (succeeded) return nullptr;
  const THErrorKind kind = THGetLastErrorKind();
  XLA_FFI_Error_Create_Args error{XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, THGetLastError(),
                                  kind == TH_MEMORY_ERROR    ? XLA_FFI_Error_Code_RESOURCE_EXHAUSTED
                                  : kind == TH_RUNTIME_ERROR ? XLA_FFI_Error_Code_INTERNAL
                                                             : XLA_FFI_Error_Code_INVALID_ARGUMENT};
  return frame->api->XLA_FFI_Error_Create(&error);
}

}  // namespace

bool prepare(const std::string& name, const Kernel& kernel, PyObject* const* objects,
             std::vector<std::vector<Buffer>> buffers, int number_size) {
  auto call = std::make_unique<Prepared>();
  *call = {&kernel, std::move(buffers), number_size};
  Operands operands(kernel.name);
  const Column column = {kernel.dtype, kernel.cuda ? 0 : TH_CPU};
  for (int i = 0; i < kernel.parameter_count; ++i) {
    const Parameter& parameter = kernel.parameters[i];
    Value& value = call->values.emplace_back();
    const Type type = parameter.type;
    const bool is_buffer =
        type == Type::kTensor || type == Type::kTensors || type == Type::kGenerator;
    if (is_buffer || parameter.supply == Supply::kHidden) continue;
    const Match match = operands.convert(parameter, column, objects[i], false, &value);
    if (match != Match::kOk) {
      return raise_mismatch(match, operands.place(parameter), wanted_text(parameter, column, match),
                            operands.culprit);
    }
    if (type == Type::kString && value.pointer) {
      value.pointer = call->texts.emplace_back(static_cast<char*>(value.pointer)).data();
    } else if (type == Type::kIntegers && value.pointer) {
      const auto& list = *static_cast<THLongStorage*>(value.pointer);
      int64_t* data = call->integers.emplace_back(list.data, list.data + list.size).data();
      value.pointer = &call->lists.emplace_back(THLongStorage{data, list.size});
    }
  }
  const std::lock_guard lock(calls_mutex);
  calls[kernel.cuda].try_emplace(name, std::move(call));
  return true;
}

void* handler(bool cuda) { return reinterpret_cast<void*>(cuda ? handle<true> : handle<false>); }

}  // namespace thnn::python::xla
