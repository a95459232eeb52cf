/* The person at the other end: their terminal and their Ctrl-C. */
#ifndef GPUVET_OS_CONSOLE_H
#define GPUVET_OS_CONSOLE_H

#include "base/str.h"

#include <stdbool.h>
#include <stdio.h>

/*
 * From here on, Ctrl-C and the signals of schedulers only set a flag, and a closed pipe or a file
 * size limit is a failed write rather than the end of the program.
 */
void os_console_prepare(void);

bool os_console_interrupted(void);

/* An interrupt has had its moment, so nothing more may be waited for. */
bool os_console_must_leave(void);

/* Takes a child's fatal signal, or exit code on Windows, as an interrupt. False if it is none. */
bool os_console_adopt_interrupt(int number);

/* If there was an interrupt, ends the program as that signal would have, for the shell to see. */
void os_console_pass_on_interrupt(void);

/* Whether the stream is a terminal that takes escape sequences. */
bool os_console_is_terminal(FILE *stream);

/* The width of the stream's terminal; 0 if it is none, or does not say. */
size_t os_console_columns(FILE *stream);

/* Writes UTF-8 and flushes it. False if that failed. */
bool os_console_write(FILE *stream, const char *text, size_t length);

/* Whether whoever reads standard output takes it as UTF-8. */
bool os_console_is_utf8(void);

/*
 * Appends the names of the user's languages, such as "zh_CN.UTF-8" or "zh-CN", the preferred first.
 * None unless the stream is a terminal that can show any script in UTF-8.
 */
void os_console_languages(FILE *stream, str_list *names);

#endif
