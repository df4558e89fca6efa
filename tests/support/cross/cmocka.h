/* The little of cmocka that the kernels' tests use, for a processor whose libraries are not installed.
 * The first failure ends the program. */
#ifndef TEST_CROSS_CMOCKA_H
#define TEST_CROSS_CMOCKA_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void (*CMUnitTestFunction)(void **state);

struct CMUnitTest {
    const char *name;
    CMUnitTestFunction test_func;
};

#define print_error(...) fprintf(stderr, __VA_ARGS__)
#define _fail(file, line) (print_error("\n%s:%d: failed\n", file, line), exit(EXIT_FAILURE))
#define fail_msg(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__))

#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s is false", #condition))
#define assert_false(condition) assert_true(!(condition))
#define assert_null(pointer) assert_false(pointer)
#define assert_non_null(pointer) assert_true(pointer)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_in_range(value, least, most) assert_true(is_in_range(value, least, most))

static inline int is_in_range(uintmax_t value, uintmax_t least, uintmax_t most) {
    return least <= value && value <= most;
}

#define _cmocka_run_group_tests(group, tests, count, setup, teardown) run_each(tests, count)

static inline int run_each(const struct CMUnitTest *tests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        print_error("%s\n", tests[i].name);
        tests[i].test_func(NULL);
    }
    return EXIT_SUCCESS;
}

#endif
