#include "logs/logs.h"

char *logs_read(const char *text, struct report *report)
{
    (void)text;
    (void)report;
    return text_copy("it is not a gpuvet report");
}
