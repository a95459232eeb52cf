# The CPU's wider kernels. Only their own files get the flags, so the program runs on any x86-64.
include(CheckCSourceCompiles)

function(gpuvet_add_loops name feature)
  string(TOUPPER GPUVET_HAVE_${name} supported)
  set(CMAKE_REQUIRED_FLAGS -m${feature})
  check_c_source_compiles("int main(void) { return __builtin_cpu_supports(\"${feature}\"); }"
                          ${supported})
  if(${supported})
    target_sources(gpuvet_core PRIVATE src/cpu/loops_${name}.c)
    set_source_files_properties(src/cpu/loops_${name}.c PROPERTIES COMPILE_OPTIONS -m${feature})
    target_compile_definitions(gpuvet_core PRIVATE ${supported})
  endif()
endfunction()

# MinGW's gcc does not align the stack for wide vectors, and MSVC has no such check of the processor.
if(NOT WIN32)
  gpuvet_add_loops(avx2 avx2)
  gpuvet_add_loops(avx512 avx512f)
endif()
