# find_package(thnn) defines thnn::TH, the tensor core, and thnn::THNN, the kernels,
# and the function thnn_add_extension.
get_filename_component(_thnn_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET thnn::TH)
  foreach(_thnn_library TH THNN)
    add_library(thnn::${_thnn_library} SHARED IMPORTED)
    set_target_properties(thnn::${_thnn_library} PROPERTIES
      IMPORTED_LOCATION "${_thnn_prefix}/lib/lib${_thnn_library}.so"
      INTERFACE_INCLUDE_DIRECTORIES "${_thnn_prefix}/include")
  endforeach()
  set_target_properties(thnn::THNN PROPERTIES INTERFACE_LINK_LIBRARIES thnn::TH)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/thnnAddExtension.cmake")
