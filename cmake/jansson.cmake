# Defines gpuvet_jansson: from a source folder if one is given, else the system's, else a download.
set(GPUVET_JANSSON_SOURCE "" CACHE PATH "A jansson source folder, for building with no network")

add_library(gpuvet_jansson INTERFACE)
if(NOT GPUVET_JANSSON_SOURCE)
  find_path(JANSSON_INCLUDE_DIR jansson.h)
  find_library(JANSSON_LIBRARY jansson)
  if(JANSSON_INCLUDE_DIR AND JANSSON_LIBRARY)
    target_include_directories(gpuvet_jansson SYSTEM INTERFACE ${JANSSON_INCLUDE_DIR})
    target_link_libraries(gpuvet_jansson INTERFACE ${JANSSON_LIBRARY})
    return()
  endif()

  message(STATUS "jansson is not installed, so it will be downloaded. With no network, "
                 "give -DGPUVET_JANSSON_SOURCE=FOLDER.")
  include(FetchContent)
  # 2.14.1. The subfolder does not exist, so that it is only fetched here, and added below.
  FetchContent_Declare(jansson GIT_REPOSITORY https://github.com/akheron/jansson.git
                       GIT_TAG ed5cae4ed0621ef409510f94270c9f8f263736d0 SOURCE_SUBDIR none)
  if(CMAKE_VERSION VERSION_LESS 3.18)
    FetchContent_Populate(jansson)
  else()
    FetchContent_MakeAvailable(jansson)
  endif()
  set(GPUVET_JANSSON_SOURCE ${jansson_SOURCE_DIR})
endif()

set(CMAKE_POLICY_VERSION_MINIMUM 3.5) # CMake 4 refuses the version that jansson asks for.
set(JANSSON_BUILD_DOCS OFF CACHE BOOL "")
set(JANSSON_EXAMPLES OFF CACHE BOOL "")
set(JANSSON_INSTALL OFF CACHE BOOL "")
set(JANSSON_WITHOUT_TESTS ON CACHE BOOL "")
add_subdirectory(${GPUVET_JANSSON_SOURCE} ${PROJECT_BINARY_DIR}/jansson EXCLUDE_FROM_ALL)
target_include_directories(gpuvet_jansson SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/jansson/include)
target_link_libraries(gpuvet_jansson INTERFACE jansson)
