# One program of two files, for each way in which a device link is made.
cmake_minimum_required(VERSION 3.21)
project(app LANGUAGES ${LANGUAGE})

if(LANGUAGE STREQUAL "C")
  add_library(app SHARED offload.c)
else()
  add_executable(app main.cu helper.cu)
endif()
if(NOT CMAKE_CUDA_COMPILER_LAUNCHER)
  find_package(spacefold REQUIRED)
  target_link_libraries(app PRIVATE spacefold::plugin)
endif()
