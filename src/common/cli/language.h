/* Which language gpuvet writes in, and where. */
#ifndef GPUVET_CLI_LANGUAGE_H
#define GPUVET_CLI_LANGUAGE_H

#include "base/language.h"

#include <stdio.h>

/*
 * By --lang, or else GPUVET_LANG; or NULL. Read ahead of the options, so that it holds for errors.
 */
const struct language *language_asked(int argc, char **argv);

/*
 * The one that was asked for. Failing that, a terminal gets the user's own; a pipe, which a
 * program may read, gets English.
 */
const struct language *language_for(const struct language *asked, FILE *stream);

#endif
