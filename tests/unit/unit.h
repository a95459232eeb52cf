/* cmocka, after the headers that it expects. */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_near(value, expected) assert_float_equal(value, expected, 1e-4 * (expected))

#endif
