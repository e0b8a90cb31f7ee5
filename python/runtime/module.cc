// thnn._runtime: set-up and the cold paths. The only file that pays for compiling pybind11.
#include <pybind11/pybind11.h>

#include <memory>
#include <random>

#include "python/runtime/extension.h"
#include "python/runtime/kernel.h"
#include "python/runtime/numpy_arrays.h"
#include "python/runtime/scalar.h"
#include "python/runtime/tensor.h"

namespace py = pybind11;

namespace thnn::python {
namespace {

void check_python(bool succeeded) {
  if (!succeeded) throw py::error_already_set();
}

void check_th(bool succeeded) {
  if (!succeeded) raise_th_error();
  check_python(succeeded);
}

py::object steal(PyObject* object) {
  check_python(object != nullptr);
  return py::reinterpret_steal<py::object>(object);
}

// By the kernels' rules, where pybind11's own would take a bool or answer overflow with a
// TypeError.
int64_t integer(py::handle object, Type type, const char* function, const char* argument) {
  Value value;
  const Match match = convert_scalar(object.ptr(), type, &value);
  if (match != Match::kOk) {
    raise_mismatch(match, {"", function, argument}, scalar_type_name(type), object.ptr());
  }
  check_python(match == Match::kOk);
  return value.integer;
}

class Generator {
 public:
  explicit Generator(uint64_t seed) : state_(THGenerator_new(seed), THGenerator_free) {
    check_th(state_ != nullptr);
  }
  explicit Generator(THGenerator* borrowed) : state_(borrowed, [](THGenerator*) {}) {}

  THGenerator* get() const { return state_.get(); }

  py::tuple state() const {
    uint64_t seed, position;
    THGenerator_getState(get(), &seed, &position);
    return py::make_tuple(seed, position);
  }

  void set_state(const py::tuple& state) {
    if (state.size() != 2) throw py::value_error("set_state: state must be (seed, position)");
    THGenerator_setState(get(), integer(state[0], Type::kUInt64, "set_state", "seed"),
                         integer(state[1], Type::kUInt64, "set_state", "position"));
  }

 private:
  std::unique_ptr<THGenerator, void (*)(THGenerator*)> state_;
};

Generator new_generator(const py::object& seed) {
  if (!seed.is_none()) return Generator(integer(seed, Type::kUInt64, "Generator", "seed"));
  std::random_device entropy;
  return Generator(uint64_t{entropy()} << 32 | entropy());
}

void define_generator(py::module_& module) {
  py::class_<Generator>(module, "Generator", py::is_final(),
                        "Random state: a seed, and a position in that seed's sequence.")
      .def(py::init(&new_generator), py::arg("seed") = py::none())
      .def(
          "manual_seed",
          [](const py::object& self, const py::object& seed) {
            THGenerator_setState(self.cast<Generator&>().get(),
                                 integer(seed, Type::kUInt64, "manual_seed", "seed"), 0);
            return self;
          },
          py::arg("seed"), "Restarts the sequence from `seed`, and returns the generator.")
      .def("get_state", &Generator::state, "Returns (seed, position).")
      .def("set_state", &Generator::set_state, py::arg("state"))
      .def(py::pickle([](const Generator& self) { return self.state(); },
                      [](const py::tuple& state) {
                        Generator generator(uint64_t{0});
                        generator.set_state(state);
                        return generator;
                      }))
      .attr("__module__") = "thnn";
  module.attr("default_generator") = Generator(THGenerator_default());
}

void define_settings(py::module_& module) {
  module.def("get_num_threads", THGetNumThreads, "The number of threads that kernels use.");
  module.def(
      "set_num_threads",
      [](const py::object& count) {
        const int threads =
            static_cast<int>(integer(count, Type::kInt32, "set_num_threads", "count"));
        bool succeeded;
        {
          py::gil_scoped_release waiting_for_running_kernels;
          succeeded = THSetNumThreads(threads);
        }
        check_th(succeeded);
      },
      py::arg("count"), "Sets the number of threads that kernels use.");
  module.def("get_vector_target", THGetVectorTarget, "The instruction set that vector loops use.");
  module.def(
      "vector_targets",
      [] {
        py::list names;
        for (int i = 0; THListVectorTarget(i); ++i) names.append(THListVectorTarget(i));
        return names;
      },
      "The instruction sets that are compiled in and run on this machine, best first.");
  module.def(
      "set_vector_target",
      [](const std::string& name) { check_th(THSetVectorTarget(name.c_str())); }, py::arg("name"),
      "Makes vector loops use one of `vector_targets()`.");
  module.def(
      "set_blas_library", [](const std::string& path) { THSetBlasLibrary(path.c_str()); },
      py::arg("path"), "Names the CBLAS library to load at the first matrix product.");
}

}  // namespace

THGenerator* generator_of(PyObject* object) {
  if (!py::isinstance<Generator>(object)) return nullptr;
  return py::handle(object).cast<Generator&>().get();
}

}  // namespace thnn::python

PYBIND11_MODULE(_runtime, module) {
  using namespace thnn::python;
  module.doc() = "The binding runtime that every generated extension shares.";
  check_python(init_numpy() && init_tensor_types(module.ptr()) && init_kernel_types(module.ptr()) &&
               add_api_capsule(module.ptr()));
  define_generator(module);
  define_settings(module);
  module.def(
      "from_dlpack", [](const py::object& array) { return steal(view_as_tensor(array.ptr())); },
      py::arg("array"), py::pos_only(),
      "A tensor that views the memory of any DLPack array. It cannot be resized.");
  module.def(
      "copy_tensor",
      [](const py::object& data, int dtype, int device) {
        if (dtype >= TH_DTYPE_COUNT) throw py::value_error("copy_tensor: no such element type");
        return steal(copy_to_tensor(data.ptr(), dtype, device));
      },
      py::arg("data"), py::arg("dtype") = -1, py::arg("device") = kSameDevice);
}
