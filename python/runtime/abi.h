// What a generated extension hands to the binding runtime: constant descriptors and call thunks.
//
// This header is all that an extension includes. It leaves Python.h out, so that the extension
// compiles in about the time that its own tables take.
#ifndef THNN_PYTHON_RUNTIME_ABI_H_
#define THNN_PYTHON_RUNTIME_ABI_H_

#include <stdint.h>

#include "th/TH.h"

namespace thnn::python {

// Raise it with every change below that would make the runtime misread an older extension.
constexpr uint32_t kAbiVersion = 2;
constexpr char kCapsuleName[] = "thnn._runtime._C_API";
constexpr int kMaxParameters = 64;

enum class Type : uint8_t {
  kVoid,
  kTensor,
  kPointer,  // an address passed as an int, such as the library state
  kGenerator,
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kHalf,
  kFloat,
  kDouble,
  // Only in hand-written blocks.
  kReal,
  kAccreal,
  kIntegers,  // THLongStorage*
  kTensors,   // THTensorList*
  kSparse,    // THSTensor*
  kStorage,   // THStorage*
  kObject,    // a new reference, as a result
  kMask,      // THBoolTensor*, as a result
};

enum class Role : uint8_t { kRead, kOut, kBuffer, kAccumulate, kModified, kState };

enum ParameterFlag : uint8_t {
  kOptional = 1,  // accepts None
  kSaved = 2,
  kGeneric = 4,  // its element type is the column's
  kCuda = 8,
  kColumnDevice = 16,  // in hand-written blocks: it is on the device of the column
  kBoolean = 32,       // a THBoolTensor*: what the call writes to it is a mask
  kMaskSource = 64,    // in hand-written blocks: the results are masks if all of these are
};

// How the `ops` form of a kernel takes a parameter.
enum class Supply : uint8_t {
  kRequired,
  kDefault,     // left out, it is null or false
  kHidden,      // the library state
  kNewResult,   // a keyword; left out, it starts empty
  kZeroResult,  // a keyword; left out, it starts as zeros shaped like parameter `partner`
  kOwnResult,   // a required keyword, because the kernel reads its size or contents
  kScratch,     // a keyword; left out, it is null if optional and starts empty otherwise
};

struct Parameter {
  const char* name;
  Type type;
  uint8_t dtype;  // a THDtype, for tensors
  Role role;
  uint8_t flags;
  int8_t condition;  // the flag parameter under which it is modified, or -1
  Supply supply;
  int8_t partner;
  bool returned;  // by the `ops` form
};

// A converted argument or a result. Integers are checked against the parameter's own range.
union Value {
  THTensor* tensor;
  void* pointer;
  THGenerator* generator;
  bool flag;
  int64_t integer;
  double real;
  THHalf half;
};

using Symbol = void (*)();

// One column of a kernel: `column` + `name` in the module.
struct Kernel {
  const char* column;
  const char* name;
  const char* doc;
  const char* marks;  // JSON: what only Python reads, such as shapes and gradients
  const Parameter* parameters;
  int parameter_count;
  Type result;
  uint8_t dtype;  // the column's THDtype
  bool cuda;
  bool auto_gpu;
  Symbol symbol;
  void (*call)(Symbol symbol, const Value* arguments, Value* result);
};

struct Library;  // overload_abi.h

struct Module {
  uint32_t abi_version;  // stays first
  const char* name;
  const char* doc;
  const Kernel* kernels;
  int kernel_count;
  const Library* library;  // null without hand-written blocks
};

// The contents of the capsule.
struct Api {
  // Returns what PyInit_* must return. An extension of another ABI version gets an ImportError.
  void* (*define_module)(const Module* module);
  // Adds the bindings to a module that exists. Returns 0, or -1 with an exception.
  int (*add_bindings)(const Module* module, void* python_module);
};

}  // namespace thnn::python

// The two CPython functions that an extension calls, both in the stable ABI.
struct _object;
extern "C" _object* PyImport_ImportModule(const char* name);
extern "C" void* PyCapsule_Import(const char* name, int no_block);

namespace thnn::python {

// Null with an exception.
inline const Api* import_api() {
  // The reference is kept on purpose: the extension depends on the runtime for good.
  if (!PyImport_ImportModule("thnn._runtime")) return nullptr;
  return static_cast<const Api*>(PyCapsule_Import(kCapsuleName, 0));
}

}  // namespace thnn::python

#endif  // THNN_PYTHON_RUNTIME_ABI_H_
