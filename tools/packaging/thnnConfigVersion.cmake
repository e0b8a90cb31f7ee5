# A later thnn serves whatever asks for an earlier one.
file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/../../../_version.py" line REGEX "^__version__")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" PACKAGE_VERSION "${line}")
if(PACKAGE_VERSION VERSION_GREATER_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
