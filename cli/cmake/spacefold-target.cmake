# _spacefold_add_flags(TARGET LIB VERSION...): gives an interface target the flags that load
# LIB/libspacefold-VERSION.so into each compiler that is clang of that version.
#
# The choice is made by generator expressions, as a project may enable a language after it has found the package.
function(_spacefold_add_flags target lib)
  set(wrong_compiler "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wrong-compiler.h")
  foreach(language C CXX CUDA HIP)
    set(compiles "$<COMPILE_LANG_AND_ID:${language},Clang>")
    set(links "$<LINK_LANG_AND_ID:${language},Clang>")
    set(has_plugin 0)
    foreach(version IN LISTS ARGN)
      math(EXPR next "${version} + 1")
      set(found "$<${language}_COMPILER_VERSION>")
      set(matches "$<AND:$<VERSION_GREATER_EQUAL:${found},${version}>,$<VERSION_LESS:${found},${next}>>")
      string(APPEND has_plugin ",${matches}")

      set(plugin "${lib}/libspacefold-${version}.so")
      set(load "-Xoffload-linker-amdgcn-amd-amdhsa \"--load-pass-plugin=${plugin}\"")
      target_compile_options(${target} INTERFACE "$<$<AND:${compiles},${matches}>:-fpass-plugin=${plugin}>")
      target_link_options(${target} INTERFACE
        "$<$<AND:${links},${matches}>:SHELL:--start-no-unused-arguments ${load} --end-no-unused-arguments>")
    endforeach()
    if(NOT language STREQUAL "C")
      target_compile_options(${target} INTERFACE
        "$<$<AND:${compiles},$<NOT:$<OR:${has_plugin}>>>:--include=${wrong_compiler}>")
    endif()
  endforeach()
  target_compile_options(${target} INTERFACE "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--pre-include=${wrong_compiler}>")
endfunction()
