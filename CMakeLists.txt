cmake_minimum_required(VERSION 3.16)
project(gpuvet VERSION 0.1.0 LANGUAGES C)

option(GPUVET_TESTS "Build the tests, which need cmocka and pytest" OFF)
option(GPUVET_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/jansson.cmake)
find_package(Threads REQUIRED)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -Wno-missing-braces
                    $<$<BOOL:${GPUVET_WERROR}>:-Werror>)

file(GLOB sources CONFIGURE_DEPENDS
     src/common/*/*.c src/common/os/posix/*.c src/cuda/*.c src/hip/*.c src/cpu/*.c)
list(FILTER sources EXCLUDE REGEX "/loops_avx[0-9]+\\.c$")

# Everything but main(), so that the unit tests can link it.
add_library(gpuvet_core STATIC src/backends.c ${sources})
target_include_directories(gpuvet_core PUBLIC src src/common)
target_compile_definitions(gpuvet_core PUBLIC GPUVET_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpuvet_core PUBLIC gpuvet_jansson Threads::Threads ${CMAKE_DL_LIBS} m)
include(cmake/cpu.cmake)
include(cmake/kernels.cmake)

add_executable(gpuvet src/main.c)
target_link_libraries(gpuvet PRIVATE gpuvet_core)

include(cmake/install.cmake)

if(GPUVET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
