/* This process's variables, which its children inherit. */
#ifndef GPUVET_OS_ENVIRONMENT_H
#define GPUVET_OS_ENVIRONMENT_H

/* A NULL value removes it. */
void os_environment_set(const char *variable, const char *value);

#endif
