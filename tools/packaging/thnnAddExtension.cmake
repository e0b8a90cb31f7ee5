# thnn_add_extension(<module> HEADER <file> [SOURCES ...] [TYPES ...] [CUDA_TYPES ...]
#                    [CUDA_SOURCES ...] [NAMESPACE <name>])
#
# Builds and installs a Python module as kernel_extension and kernel_wheel do. The target is named
# <module>, and takes more libraries, folders and options as any other does.
function(thnn_add_extension module)
  if(CMAKE_VERSION VERSION_LESS 3.18)
    message(FATAL_ERROR "thnn_add_extension needs CMake 3.18")
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;NAMESPACE" "SOURCES;TYPES;CUDA_TYPES;CUDA_SOURCES")
  if(NOT arg_HEADER OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "thnn_add_extension(${module}) needs a HEADER, and takes only SOURCES, "
      "TYPES, CUDA_TYPES, CUDA_SOURCES and NAMESPACE besides")
  endif()
  if(NOT arg_TYPES AND NOT TYPES IN_LIST arg_KEYWORDS_MISSING_VALUES)
    set(arg_TYPES Float Double)
  endif()
  if(NOT CMAKE_CXX_COMPILER_LOADED OR (arg_CUDA_TYPES AND NOT CMAKE_CUDA_COMPILER_LOADED))
    message(FATAL_ERROR "thnn_add_extension(${module}) needs CXX among the project's languages, "
      "and CUDA for CUDA_TYPES")
  endif()
  if(arg_CUDA_SOURCES AND NOT arg_CUDA_TYPES)
    message(FATAL_ERROR "thnn_add_extension(${module}): CUDA_SOURCES needs CUDA_TYPES")
  endif()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
  include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/thnnFlags.cmake")
  get_filename_component(prefix "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." ABSOLUTE)
  get_filename_component(header "${arg_HEADER}" ABSOLUTE)
  string(REPLACE . / path "${module}")
  get_filename_component(stem "${path}" NAME)
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${module}.generated")
  set(package "${CMAKE_CURRENT_BINARY_DIR}/${path}")

  foreach(kind SOURCES CUDA_SOURCES)
    set(${kind}_templates)
    foreach(file IN LISTS arg_${kind})
      get_filename_component(file "${file}" ABSOLUTE)
      if(file MATCHES "\\.(h|hpp|cuh)$")
        list(APPEND ${kind}_templates "${file}")
      elseif(kind STREQUAL "CUDA_SOURCES")
        set_source_files_properties("${file}" PROPERTIES LANGUAGE CUDA)
      elseif(file MATCHES "\\.c$" AND NOT CMAKE_C_COMPILER_LOADED)
        message(FATAL_ERROR "thnn_add_extension(${module}): ${file} needs C among the languages")
      endif()
    endforeach()
  endforeach()
  set(units "${generated}/bindings.cc")
  if(arg_TYPES)
    list(APPEND units "${generated}/entry_points.cc")
  endif()
  if(arg_CUDA_TYPES)
    list(APPEND units "${generated}/entry_points.cu")
  endif()
  set(python_files __init__.py __init__.pyi py.typed)
  list(TRANSFORM python_files PREPEND "${generated}/")

  # The generator beside these headers, whatever else the interpreter has installed.
  get_filename_component(packages "${prefix}" DIRECTORY)
  add_custom_command(
    OUTPUT ${units} ${python_files}
    COMMAND "${Python_EXECUTABLE}" -c "import sys; sys.path.insert(0, sys.argv.pop(1)); import thnn_codegen.cli as c; sys.exit(c.main())"
      "${packages}" extension "${module}" "${header}" "${generated}" "--namespace=${arg_NAMESPACE}"
      --templates ${SOURCES_templates} --cuda-templates ${CUDA_SOURCES_templates}
      --types ${arg_TYPES} --cuda-types ${arg_CUDA_TYPES}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${package}"
    COMMAND "${CMAKE_COMMAND}" -E copy ${python_files} "${package}"
    DEPENDS "${header}" "${prefix}/_version.py"
    COMMENT "Generating ${module}"
    VERBATIM)

  add_library(${module} MODULE ${units} ${arg_SOURCES} ${arg_CUDA_SOURCES})
  set_target_properties(${module} PROPERTIES
    PREFIX "" OUTPUT_NAME "${stem}" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY "$<1:${package}>"
    CXX_EXTENSIONS OFF)
  string(REGEX MATCH "[0-9]+" standard "${_thnn_CXX_STANDARD}")
  target_compile_features(${module} PRIVATE cxx_std_${standard})
  if(arg_CUDA_TYPES)
    target_compile_features(${module} PRIVATE cuda_std_${standard})
  endif()
  list(TRANSFORM _thnn_HOST_OPTIONS PREPEND -Xcompiler= OUTPUT_VARIABLE through_nvcc)
  target_compile_options(${module} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${_thnn_HOST_OPTIONS}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:${_thnn_NVCC_OPTIONS};${through_nvcc}>")
  target_compile_options(${module} BEFORE PRIVATE "$<$<CONFIG:>:-O2;-DNDEBUG>")
  target_compile_definitions(${module} PRIVATE ${_thnn_INSTALLED_DEFINES})
  target_include_directories(${module} PRIVATE "${prefix}/include")
  target_link_options(${module} PRIVATE "${_thnn_SELF_CONTAINED}${prefix}/share/self_contained.lds")

  install(TARGETS ${module} LIBRARY DESTINATION "${path}")
  install(FILES ${python_files} DESTINATION "${path}")
endfunction()
