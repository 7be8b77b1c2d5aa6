# For FetchContent and add_subdirectory: builds Spacefold with cargo, and defines spacefold::plugin.
cmake_minimum_required(VERSION 3.21)
project(spacefold LANGUAGES NONE)

set(llvm 22)
foreach(language HIP CUDA CXX C)
  if(CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
    string(REGEX MATCH "^[0-9]+" llvm "${CMAKE_${language}_COMPILER_VERSION}")
    break()
  endif()
endforeach()
set(SPACEFOLD_LLVM "" CACHE STRING "The major version of LLVM to build Spacefold for, if not the compiler's")
set(SPACEFOLD_PROFILE release CACHE STRING "The cargo profile that Spacefold is built with")
if(SPACEFOLD_LLVM)
  set(llvm "${SPACEFOLD_LLVM}")
endif()

set(prefix "${PROJECT_BINARY_DIR}/prefix")
# Cargo cannot reach make's job server from here, and would warn about that.
add_custom_target(spacefold-cargo ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS "CARGO_TARGET_DIR=${PROJECT_BINARY_DIR}/cargo"
          "${PROJECT_SOURCE_DIR}/scripts/install" --prefix "${prefix}" --llvm "${llvm}" --profile "${SPACEFOLD_PROFILE}"
  BYPRODUCTS "${prefix}/bin/spacefold" "${prefix}/lib/libspacefold-${llvm}.so"
  COMMENT "Building Spacefold for LLVM ${llvm}"
  USES_TERMINAL VERBATIM)

include("${PROJECT_SOURCE_DIR}/cli/cmake/spacefold-target.cmake")
add_library(spacefold-plugin INTERFACE)
add_library(spacefold::plugin ALIAS spacefold-plugin)
add_dependencies(spacefold-plugin spacefold-cargo)
_spacefold_add_flags(spacefold-plugin "${prefix}/lib" "${llvm}")

if(PROJECT_IS_TOP_LEVEL)
  install(DIRECTORY "${prefix}/" DESTINATION . USE_SOURCE_PERMISSIONS)
endif()
