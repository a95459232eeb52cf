# For Jetson, Grace and other Arm servers with glibc 2.17 and later, from x86-64.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
set(conda_arch aarch64)
include(${CMAKE_CURRENT_LIST_DIR}/linux-conda.cmake)
