# find_package(spacefold) reads this from PREFIX/lib/cmake/spacefold. It defines spacefold::plugin.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
  set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE "Spacefold needs CMake 3.21 or later.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/spacefold-target.cmake")

function(_spacefold_import)
  get_filename_component(lib "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../.." ABSOLUTE)
  file(GLOB plugins RELATIVE "${lib}" "${lib}/libspacefold-*.so")
  string(REGEX MATCHALL "[0-9]+" versions "${plugins}")
  if(NOT versions)
    set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE PARENT_SCOPE)
    set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE "There is no plugin in ${lib}." PARENT_SCOPE)
  elseif(NOT TARGET spacefold::plugin)
    add_library(spacefold::plugin INTERFACE IMPORTED)
    _spacefold_add_flags(spacefold::plugin "${lib}" ${versions})
  endif()
endfunction()

_spacefold_import()
