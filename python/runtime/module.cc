// thnn._runtime: set-up and the cold paths. The only file that pays for compiling pybind11.
#include <pybind11/pybind11.h>

#include "python/runtime/arrays/device.h"
#include "python/runtime/arrays/numpy.h"
#include "python/runtime/arrays/tensor.h"
#include "python/runtime/call/operands.h"
#include "python/runtime/objects/objects.h"
#include "python/runtime/xla/handler.h"
#include "th/THCuda.h"
#include "th/THWinograd.h"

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

template <typename Waiting>
bool without_gil(Waiting call) {
  const py::gil_scoped_release released;
  return call();
}

py::object steal(PyObject* object) {
  check_python(object != nullptr);
  return py::reinterpret_steal<py::object>(object);
}

// By the kernels' rules, where pybind11's own would take a bool or answer overflow with a
// TypeError.
Value scalar(py::handle object, Type type, const char* function, const char* argument) {
  Value value;
  check_python(
      read_scalar(object.ptr(), type, {"", function, argument}, scalar_type_name(type), &value));
  return value;
}

void define_settings(py::module_& module) {
  module.def("get_num_threads", THGetNumThreads, "The number of threads that kernels use.");
  module.def(
      "set_num_threads",
      [](const py::object& count) {
        const int threads =
            static_cast<int>(scalar(count, Type::kInt32, "set_num_threads", "count").integer);
        check_th(without_gil([&] { return THSetNumThreads(threads); }));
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
  module.def("get_winograd", THGetWinograd, "Whether convolutions may use Winograd's method.");
  module.def(
      "set_winograd",
      [](const py::object& enabled) {
        THSetWinograd(scalar(enabled, Type::kBool, "set_winograd", "enabled").flag);
      },
      py::arg("enabled"),
      "Allows Winograd's method, or makes convolutions sum each window directly.");
  module.def(
      "set_blas_library", [](const std::string& path) { THSetBlasLibrary(path.c_str()); },
      py::arg("path"), "Names a CBLAS library for matrix products, or with '' none.");
}

// thnn.cuda checks the arguments of these.
void define_cuda(py::module_& module) {
  module.def("cuda_device_count", [] {
    const int count = THCuda_deviceCount();
    check_th(count > 0);
    return count;
  });
  module.def("cuda_get_device", THCuda_getDevice);
  module.def("cuda_set_device", [](int device) { check_th(THCuda_setDevice(device)); });
  module.def("cuda_get_stream",
             [](int device) { return reinterpret_cast<uintptr_t>(current_stream(device)); });
  module.def("cuda_set_stream", [](int device, uintptr_t stream, bool chosen) {
    check_th(THCuda_setStream(device, reinterpret_cast<void*>(stream), /*ordered=*/true));
    return mark_stream_chosen(device, chosen);
  });
  module.def("cuda_synchronize",
             [](int device) { check_th(without_gil([&] { return THCuda_synchronize(device); })); });
  module.def("cuda_release_memory", [](int device) {
    check_th(without_gil([&] { return THCuda_releaseMemory(device); }));
  });
  module.def("cuda_set_blas_library",
             [](const std::string& path) { check_th(THCuda_setBlasLibrary(path.c_str())); });
}

// thnn.jax checks the arguments of these.
void define_xla(py::module_& module) {
  module.def("xla_handler", [](bool cuda) { return py::capsule(xla::handler(cuda)); });
  module.def("xla_prepare", [](const std::string& name, py::handle kernel, const py::tuple& objects,
                               const py::list& places, int number_size) {
    std::vector<std::vector<xla::Buffer>> buffers(places.size());
    for (size_t i = 0; i < buffers.size(); ++i) {
      for (const py::handle item : places[i]) {
        const auto [place, dtype] = item.cast<std::pair<int, int>>();
        buffers[i].push_back({place, dtype});
      }
    }
    check_python(xla::prepare(name, *as_kernel(kernel.ptr()).kernel,
                              PySequence_Fast_ITEMS(objects.ptr()), std::move(buffers),
                              number_size));
  });
}

}  // namespace

}  // namespace thnn::python

PYBIND11_MODULE(_runtime, module) {
  using namespace thnn::python;
  module.doc() = "The binding runtime that every generated extension shares.";
  check_python(init_numpy());
  for (const auto add : {init_tensor_types, init_generator_type, init_callable_type,
                         init_kernel_types, init_function_types, add_api_capsule}) {
    check_python(add(module.ptr()));
  }
  module.def(
      "set_sparse_type",
      [](py::type type) {
        Py_XSETREF(sparse_type, reinterpret_cast<PyTypeObject*>(type.release().ptr()));
      },
      py::arg("type"), "Names the class whose objects are passed as THSTensor*.");
  py::list rows;
  for (const THDtypeInfo& row : th::kDtypes) {
    rows.append(py::make_tuple(row.name, row.column, row.cuda_column, row.kind, row.digits));
  }
  module.attr("element_types") = py::tuple(rows);
  define_settings(module);
  define_cuda(module);
  define_xla(module);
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
