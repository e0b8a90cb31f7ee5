#include "python/runtime/objects/descriptors.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "python/runtime/support.h"

namespace thnn::python {
namespace {

constexpr uint32_t kFirstLastingVersion = 5;

// Copies items that lie `size` bytes apart. Members that came later stay zero.
template <class T, class Finish>
const T* adopt(const T* items, int count, size_t size, Finish finish) {
  if (!items) return nullptr;
  T* copies = new T[count]();
  for (int i = 0; i < count; ++i) {
    std::memcpy(static_cast<void*>(copies + i), reinterpret_cast<const char*>(items) + i * size,
                std::min(size, sizeof(T)));
    finish(copies[i]);
  }
  return copies;
}

constexpr auto kNothingInside = [](auto&) {};

const Parameter* adopt_parameters(const Module& module, const Parameter* parameters, int count) {
  return adopt(parameters, count, module.parameter_size, [&](Parameter& parameter) {
    parameter.detail = adopt(parameter.detail, 1, module.detail_size, kNothingInside);
  });
}

void finish_library(const Module& module, Library& library) {
  library.options =
      adopt(library.options, library.option_count, library.option_size, kNothingInside);
  const auto finish_overload = [&](Overload& overload) {
    overload.parameters = adopt_parameters(module, overload.parameters,
                                           library.options[overload.option].operand_count);
  };
  library.functions =
      adopt(library.functions, library.function_count, library.function_size, [&](Function& f) {
        f.overloads = adopt(f.overloads, f.overload_count, library.overload_size, finish_overload);
      });
}

void finish_module(Module& module) {
  module.kernels = adopt(module.kernels, module.kernel_count, module.kernel_size, [&](Kernel& k) {
    k.parameters = adopt_parameters(module, k.parameters, k.parameter_count);
  });
  if (!module.library) return;
  module.library = adopt(module.library, 1, module.library->size,
                         [&](Library& library) { finish_library(module, library); });
}

}  // namespace

const Module* adopt_descriptors(const Module& built) {
  if (built.abi_version < kFirstLastingVersion || built.abi_version > kAbiVersion) {
    PyErr_Format(PyExc_ImportError,
                 built.abi_version > kAbiVersion
                     ? "%s was built with a newer thnn (ABI %u) than the installed one (ABI %u); "
                       "upgrade thnn"
                     : "%s was built with a thnn before 0.2 (ABI %u), whose extensions the "
                       "installed one (ABI %u) cannot load; rebuild it",
                 built.name, built.abi_version, kAbiVersion);
    return nullptr;
  }
  try {
    return adopt(&built, 1, built.size, finish_module);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
    return nullptr;
  }
}

}  // namespace thnn::python
