# What each system adds to gpuvet_core and to the program.
if(WIN32)
  enable_language(RC)
  file(GLOB system_sources CONFIGURE_DEPENDS src/common/os/windows/*.c)
  target_sources(gpuvet PRIVATE src/common/os/windows/gpuvet.rc)
  target_link_libraries(gpuvet_core PUBLIC advapi32 setupapi cfgmgr32 powrprof)
else()
  find_package(Threads REQUIRED)
  file(GLOB system_sources CONFIGURE_DEPENDS src/common/os/posix/*.c)
  target_link_libraries(gpuvet_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)
endif()
target_sources(gpuvet_core PRIVATE ${system_sources})

if(MSVC)
  find_package(unofficial-getopt-win32 CONFIG REQUIRED)
  target_link_libraries(gpuvet_core PUBLIC unofficial::getopt-win32::getopt)
  # The manifest is a resource already. The shell expands no wildcards, so the C library does.
  target_link_options(gpuvet PRIVATE /MANIFEST:NO setargv.obj)
elseif(MINGW)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=CRT_glob.o
                  OUTPUT_VARIABLE wildcards OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_link_options(gpuvet PRIVATE -static ${wildcards})
endif()
