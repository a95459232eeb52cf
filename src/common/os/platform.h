/* Which system this is, for tables and conditions. Code that differs lives in os/posix and
 * os/windows. */
#ifndef GPUVET_OS_PLATFORM_H
#define GPUVET_OS_PLATFORM_H

#ifdef _WIN32
#define OS_WINDOWS 1
#define OS_PICK(elsewhere, windows) windows
#else
#define OS_WINDOWS 0
#define OS_PICK(elsewhere, windows) elsewhere
#endif

#endif
