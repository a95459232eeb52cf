#include "os/environment.h"

#include <stdlib.h>

void os_environment_set(const char *variable, const char *value)
{
    _putenv_s(variable, value ? value : "");
}
