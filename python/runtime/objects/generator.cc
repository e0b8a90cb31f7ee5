// thnn.Generator.
#include <random>

#include "python/runtime/call/scalar.h"
#include "python/runtime/objects/objects.h"

namespace thnn::python {
namespace {

bool read_word(PyObject* object, const char* function, const char* argument, uint64_t* word) {
  Value value;
  if (!read_scalar(object, Type::kUInt64, {"", function, argument}, "uint64", &value)) return false;
  *word = static_cast<uint64_t>(value.integer);
  return true;
}

PyObject* generator_new(PyTypeObject* type, PyObject* args, PyObject* kwargs) {
  static const char* names[] = {"seed", nullptr};
  PyObject* given = Py_None;
  if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O:Generator", const_cast<char**>(names),
                                   &given)) {
    return nullptr;
  }
  uint64_t seed;
  if (given == Py_None) {
    std::random_device entropy;
    seed = uint64_t{entropy()} << 32 | entropy();
  } else if (!read_word(given, "Generator", "seed", &seed)) {
    return nullptr;
  }
  Ref self(type->tp_alloc(type, 0));
  if (!self) return nullptr;
  state_of(self.get()) = THGenerator_new(seed);
  return state_of(self.get()) ? self.release() : raise_th_error();
}

void generator_dealloc(PyObject* self) {
  if (state_of(self) && state_of(self) != THGenerator_default()) THGenerator_free(state_of(self));
  generator_type->tp_free(self);
  Py_DECREF(generator_type);
}

PyObject* manual_seed(PyObject* self, PyObject* given) {
  uint64_t seed;
  if (!read_word(given, "manual_seed", "seed", &seed)) return nullptr;
  THGenerator_setState(state_of(self), seed, 0);
  return Py_NewRef(self);
}

PyObject* get_state(PyObject* self, PyObject*) {
  uint64_t seed, position;
  THGenerator_getState(state_of(self), &seed, &position);
  using Word = unsigned long long;
  return Py_BuildValue("(KK)", Word{seed}, Word{position});
}

PyObject* set_state(PyObject* self, PyObject* state) {
  Ref pair(PySequence_Check(state) ? PySequence_Tuple(state) : PyTuple_New(0));
  if (!pair) return nullptr;
  if (PyTuple_GET_SIZE(pair.get()) != 2) {
    return PyErr_Format(PyExc_TypeError, "set_state: state must be (seed, position)");
  }
  uint64_t seed, position;
  if (!read_word(PyTuple_GET_ITEM(pair.get(), 0), "set_state", "seed", &seed) ||
      !read_word(PyTuple_GET_ITEM(pair.get(), 1), "set_state", "position", &position)) {
    return nullptr;
  }
  THGenerator_setState(state_of(self), seed, position);
  Py_RETURN_NONE;
}

PyObject* reduce(PyObject* self, PyObject*) {
  return Py_BuildValue("(O(i)N)", generator_type, 0, get_state(self, nullptr));
}

PyMethodDef methods[] = {
    {"manual_seed", manual_seed, METH_O,
     "manual_seed($self, seed, /)\n--\n\nRestarts the sequence, and returns the generator."},
    {"get_state", get_state, METH_NOARGS, "get_state($self, /)\n--\n\nReturns (seed, position)."},
    {"set_state", set_state, METH_O,
     "set_state($self, state, /)\n--\n\nTakes what get_state returned."},
    {"__setstate__", set_state, METH_O, nullptr},
    {"__reduce__", reduce, METH_NOARGS, nullptr},
    {}};

constexpr char kDoc[] =
    "Generator(seed=None)\n--\n\nRandom state: a seed, and a position in that seed's sequence. "
    "Without a seed, the system picks one.";

}  // namespace

bool init_generator_type(PyObject* runtime) {
  PyType_Slot slots[] = {{Py_tp_doc, const_cast<char*>(kDoc)},
                         {Py_tp_new, slot(generator_new)},
                         {Py_tp_dealloc, slot(generator_dealloc)},
                         {Py_tp_methods, methods},
                         {}};
  PyType_Spec spec = {"thnn.Generator", sizeof(GeneratorObject), 0, Py_TPFLAGS_DEFAULT, slots};
  generator_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  if (!generator_type || PyModule_AddType(runtime, generator_type) < 0) return false;
  Ref shared(generator_type->tp_alloc(generator_type, 0));
  if (shared) state_of(shared.get()) = THGenerator_default();
  return PyModule_AddObjectRef(runtime, "default_generator", shared.get()) == 0;
}

}  // namespace thnn::python
