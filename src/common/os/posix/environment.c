#include "os/environment.h"

#include <stdlib.h>

void os_environment_set(const char *variable, const char *value)
{
    if (value)
        setenv(variable, value, 1);
    else
        unsetenv(variable);
}
