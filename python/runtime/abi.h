// What a generated extension hands to the binding runtime: constant descriptors and call thunks.
//
// This header is all that an extension includes. It leaves Python.h out, so that the extension
// compiles in about the time that its own tables take.
//
// A descriptor or an enumeration grows only at its end, and zero in a new member must mean what
// older extensions expect. tests/abi holds them to that.
#pragma once

#include <stdint.h>

#include "th/THLists.h"

namespace thnn::python {

constexpr uint32_t kAbiVersion = TH_ABI_VERSION;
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
  kBFloat16,
  kFloat,
  kDouble,
  // Of the rest, kernels have only lists and strings. All from kIntegers on are pointers.
  kReal,
  kAccreal,
  kIntegers,  // THLongStorage*
  kTensors,   // THTensorList*
  kSparse,    // THSTensor*
  kStorage,   // THStorage*
  kObject,    // a new reference, as a result
  kMask,      // THBoolTensor*, as a result
  kString,    // const char*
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
  kIndex = 128,        // an int64 tensor for which the entry point also takes int32
};

// How the `ops` form of a kernel takes a parameter.
enum class Supply : uint8_t {
  kRequired,
  kDefault,     // left out, it is null, false or as its Detail says
  kHidden,      // the library state
  kNewResult,   // a keyword; left out, it starts empty
  kZeroResult,  // a keyword; left out, it starts as zeros shaped like parameter `partner`
  kOwnResult,   // a required keyword, because the kernel reads its size or contents
  kScratch,     // a keyword; left out, it is null if optional and starts empty otherwise
};

// The names of each Role and Supply in Python.
constexpr const char* kRoleNames[] = {"read", "out", "buffer", "accumulate", "modified", "state"};
constexpr const char* kSupplyNames[] = {"required", "default", "hidden", "new",
                                        "zeros",    "own",     "scratch"};

// What few of a kernel's parameters have. The default is in the member that suits the type.
struct Detail {
  const char* enumeration;  // its name and members, for messages; or null
  int64_t integer;
  double real;
  const char* string;
};

// One argument of a C call. In hand-written blocks, constants and repeats have Type::kVoid.
struct Parameter {
  const char* name;
  Type type;
  uint8_t dtype;  // a THDtype, for tensors that are not kGeneric or belong to a kernel
  uint8_t flags;  // ParameterFlag
  // The rest is for kernels.
  Role role = Role::kRead;
  int8_t condition = -1;  // the flag parameter under which it is modified
  Supply supply = Supply::kRequired;
  int8_t partner = -1;
  bool returned = false;  // by the `ops` form
  const Detail* detail = nullptr;
};

// How a caller passes the parameters of a C call. Masks have a bit for each parameter.
struct Signature {
  const Parameter* parameters;
  const uint8_t* order;  // those that the caller can name; the positional ones come first
  uint8_t count;
  uint8_t positional_count;
  bool method = false;        // the first is the receiver
  bool long_args = false;     // the last positional one gathers trailing integers
  bool takes_out = false;     // the keyword `out`, which gives the `outputs`
  bool takes_column = false;  // the keywords `dtype` and `device`
  uint64_t outputs = 0;
  uint64_t optional = 0;  // may be left out, as may a keyword-only one by giving None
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
  THBFloat16 bfloat16;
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
  uint32_t abi_version;  // every version starts with these two
  const char* name;
  const char* doc;
  const Kernel* kernels;
  int kernel_count;
  const Library* library;       // null without hand-written blocks
  const char* enums = nullptr;  // JSON: the members of each enum
  // As the extension was compiled.
  uint16_t size = sizeof(Module), kernel_size = sizeof(Kernel);
  uint16_t parameter_size = sizeof(Parameter), detail_size = sizeof(Detail);
};

// The contents of the capsule.
struct Api {
  // Returns what PyInit_* must return. One that is too old or too new gets an ImportError.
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
