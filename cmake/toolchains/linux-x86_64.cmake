# For glibc 2.17 and later. It is no cross build: the program runs on the machine that builds it.
set(conda_arch x86_64)
include(${CMAKE_CURRENT_LIST_DIR}/linux-conda.cmake)
