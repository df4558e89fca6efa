/* Tests that register themselves, on top of cmocka, with checks for numbers and statuses. */
#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "fitline.h"

void test_register(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                                                           \
    static void name(void **state);                                                                          \
    __attribute__((constructor)) static void register_##name(void) {                                         \
        test_register(#name, name);                                                                          \
    }                                                                                                        \
    static void name(__attribute__((unused)) void **state)

/* Pass &test_error to the call that EXPECT_OK or EXPECT_FAILURE checks. */
extern fitline_error test_error;

void test_expect_near(double got, double want, double tolerance, const char *file, int line);
void test_expect_status(fitline_status got, fitline_status want, const char *mention, const char *file,
                        int line);

/* Within `tolerance`, relative to `want`, or absolute if `want` is 0. */
#define EXPECT_NEAR(got, want, tolerance) test_expect_near(got, want, tolerance, __FILE__, __LINE__)
#define EXPECT_OK(call) test_expect_status(call, FITLINE_OK, NULL, __FILE__, __LINE__)
#define EXPECT_FAILURE(call, status, mention) test_expect_status(call, status, mention, __FILE__, __LINE__)

/* A seeded stream for property tests; the state is the seed. */
uint64_t test_random(uint64_t *state);
size_t test_below(uint64_t *state, size_t bound);
double test_uniform(uint64_t *state); /* between -1 and 1 */

#endif
