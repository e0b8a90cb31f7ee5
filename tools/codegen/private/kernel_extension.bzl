"""From a header and its templates to a Python module and libraries."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//lua:defs.bzl", "lua_library")
load("//tools/cc:defs.bzl", "thnn_cc_library")
load("//tools/cuda:defs.bzl", "if_cuda")
load(":abi_tag.bzl", "abi_tag", "tagged_library")
load(":cwrap_codegen.bzl", "cwrap_codegen")
load(":kernel_library.bzl", "kernel_library")
load(":kernel_wheel.bzl", "shipped_package")
load(":py_extension.bzl", "py_extension")

_TH = Label("//third_party/th")
_CUDA_EXECUTOR = Label("//third_party/thcunn:thc")
_SELF_CONTAINED = Label(":self_contained")

def _is_header(file):
    return file.endswith((".h", ".hpp", ".cuh"))

def _include_path(file):
    label = native.package_relative_label(file)
    return (label.package + "/" + label.name).lstrip("/")

def kernel_extension(
        name,
        header,
        srcs = [],
        types = ["Float", "Double"],
        cuda_types = [],
        cuda_srcs = [],
        namespace = None,
        deps = [],
        copts = [],
        cuda_copts = [],
        imports = ["."],
        **kwargs):
    """Builds the kernels that a header declares, and their bindings.

    For the name `x` it declares:

    - `:x`, a py_library with the module `x` and `x.pyi`;
    - `:x_c`, a cc_library with `x_c.h` that links `libx.so`;
    - `:x_cc`, a cc_library with the generic C++ API in `x_cc.h`;
    - `:x_lua`, a lua_library with the LuaJIT module `x`.

    Args:
      name: the module's name, or its path in this package, such as "package/_kernels".
      header: the header of prototypes and marks. Only the generator reads it.
      srcs: headers that define one template for each kernel, and any other C++ sources. A header
        of plain C functions needs none.
      types: the element types on the CPU: Byte, Char, Short, Int, Long, Half, BFloat16, Float or
        Double. With none, nvcc compiles all of `srcs`, and the targets need --config=cuda.
      cuda_types: the columns to add under --config=cuda, such as CudaHalf, Cuda and CudaDouble.
      cuda_srcs: more headers and sources, for nvcc alone.
      namespace: the namespace of the templates. The default is the last part of `name`.
      deps: C++ libraries that `srcs` need.
      copts: more options for the C++ compiler.
      cuda_copts: more options for nvcc.
      imports: as in py_library, for the Lua module too.
      **kwargs: attributes common to all rules, such as `visibility`.
    """
    folder, slash, stem = name.rpartition("/")
    if not stem or stem[0].isdigit() or not stem.replace("_", "a").isalnum():
        fail("kernel_extension: '%s' cannot be the name of a Python module" % stem)
    templates = [file for file in srcs if _is_header(file)]
    if not (srcs or cuda_srcs or deps):
        fail("kernel_extension %s: `srcs` has no header to define the kernels' templates, and `deps` no library" % name)
    if header in srcs:
        fail("kernel_extension %s: `header` is not compiled, so leave it out of `srcs`" % name)
    if not types and not cuda_types:
        fail("kernel_extension %s: `types` is empty, and so is `cuda_types`" % name)
    if cuda_srcs and not cuda_types:
        fail("kernel_extension %s: `cuda_srcs` needs `cuda_types`" % name)
    namespace = namespace or stem
    cwrap = name + ".cwrap"
    tag = name + ".tag"
    abi_tag(name = tag, module = native.module_name(), **kwargs)

    cwrap_codegen(
        name = name + ".header",
        hdrs = [header],
        abi_tag = tag,
        c_header = name + "_c.h",
        columns = types + if_cuda(cuda_types) if types else cuda_types,
        cwrap_out = cwrap,
        **kwargs
    )
    cc_library(name = name + ".prototypes", hdrs = [name + "_c.h"], deps = [_TH], **kwargs)

    def for_device(target, columns, files, **attributes):
        headers = [file for file in files if _is_header(file)]
        cc_library(name = target + ".templates", hdrs = headers, deps = deps, **kwargs)
        kernel_library(
            name = target,
            hdrs = [],
            codegen = {
                "abi_tag": tag,
                "columns": columns,
                "namespace": namespace,
                "srcs": [cwrap],
                "template_headers": [_include_path(file) for file in headers] + ["th/exact_arguments.h"],
            },
            families = None,
            srcs = [file for file in files if not _is_header(file)],
            templates = target + ".templates",
            **(attributes | kwargs)
        )

    library = "%s%slib%s.so" % (folder, slash, stem)
    tagged_library(name = name + ".tagged", abi_tag = tag, library = library, **kwargs)
    if types and cuda_types:
        for_device(
            name + ".cuda",
            cuda_types,
            templates + cuda_srcs,
            copts = cuda_copts,
            cuda = True,
            library = None,
            deps = [_CUDA_EXECUTOR],
        )
    for_device(
        name + "_c",
        types or cuda_types,
        srcs if types else srcs + cuda_srcs,
        contents = [_SELF_CONTAINED] + if_cuda([name + ".cuda.all_objects"] if types and cuda_types else []),
        copts = copts if types else cuda_copts,
        cuda = not types,
        library = library,
        linked_as = name + ".tagged",
        deps = [name + ".prototypes"] + if_cuda([_CUDA_EXECUTOR] if cuda_types else []),
    )

    cwrap_codegen(
        name = name + ".python",
        srcs = [cwrap],
        module = name.replace("/", "."),
        plugins = ["StandaloneExtension", "NullableArguments", "AutoGPU"],
        python_loader = name + ".loader.py",
        python_source = name + ".python.cc",
        python_stub = name + ".pyi",
        **kwargs
    )

    # The module holds the kernels itself. The loader keeps one library of each name, and no name is
    # unique among packages that were built apart.
    contents = [name + "_c.all_objects", Label("//python:abi")]
    py_extension(
        name = name,
        srcs = [name + ".python.cc"],
        data = [name + ".pyi", library],
        imports = imports,
        py_deps = [Label("//python:runtime")],
        deps = contents,
        **kwargs
    )
    shipped_package(
        name = name + ".shipped",
        bindings = name + ".python.cc",
        loader = name + ".loader.py",
        module = name,
        root = imports[0] if imports else "/".join([".." for _ in native.package_name().split("/")]),
        stub = name + ".pyi",
        deps = contents,
        **kwargs
    )

    libraries = ["--library=" + stem, "--cuda-library=" + stem]
    cwrap_codegen(
        name = name + ".generic",
        srcs = [cwrap],
        abi_tag = tag,
        cpp_header = name + "_cc.h",
        cpp_source = name + "_cc.cc",
        options = libraries + [
            "--cpp-include=" + _include_path(name + "_cc.h"),
            "--cpp-namespace=%s::api" % namespace,
        ],
        **kwargs
    )
    thnn_cc_library(
        name = name + "_cc",
        srcs = [name + "_cc.cc"],
        hdrs = [name + "_cc.h"],
        deps = [name + "_c"],
        **kwargs
    )

    cwrap_codegen(
        name = name + ".ffi",
        srcs = [cwrap],
        abi_tag = tag,
        lua_module = name + ".lua",
        options = libraries,
        **kwargs
    )

    # The module finds its library beside it. On the search path, that could pass for another.
    lua_library(
        name = name + "_lua",
        srcs = [name + ".lua"],
        data = [library],
        imports = imports,
        deps = [Label("//lua:runtime")],
        **kwargs
    )
