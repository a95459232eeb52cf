/* Compile-time assertions. An enum without negative values is compatible with unsigned. */
#ifndef ABI_CHECK_H
#define ABI_CHECK_H

#include <stddef.h>

#define CHECK_FUNCTION(need, result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);

#define CHECK_EQUAL(theirs, ours) _Static_assert((long long)(theirs) == (long long)(ours), #theirs);

#endif
