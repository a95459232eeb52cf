# What the two Linux releases share: conda-forge's gcc and its CentOS 7 sysroot, which
# scripts/release installs.
set(GPUVET_GLIBC 2.17)
get_filename_component(toolchains ${CMAKE_CURRENT_LIST_DIR}/../../build-toolchains ABSOLUTE)
set(CMAKE_C_COMPILER ${toolchains}/bin/${conda_arch}-conda-linux-gnu-gcc)
# Run by hand, glibc 2.17's loader gets a PIE's copy relocations wrong. With this there are none.
set(CMAKE_C_FLAGS_INIT -fPIC)

# This machine's libraries are too new.
set(CMAKE_FIND_ROOT_PATH ${toolchains}/${conda_arch}-conda-linux-gnu/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
