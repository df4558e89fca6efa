#include "support/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TESTS = 256 };

fitline_error test_error;

static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;

void test_register(const char *name, CMUnitTestFunction function) {
    if (test_count == MOST_TESTS)
        abort();
    tests[test_count++] = (struct CMUnitTest){.name = name, .test_func = function};
}

void test_expect_near(double got, double want, double tolerance, const char *file, int line) {
    if (got == want || fabs(got - want) <= tolerance * (want == 0 ? 1 : fabs(want)))
        return;
    print_error("got %.17g, want %.17g within %g\n", got, want, tolerance);
    _fail(file, line);
}

void test_expect_status(fitline_status got, fitline_status want, const char *mention, const char *file,
                        int line) {
    if (got == want && (!mention || strstr(test_error.message, mention)))
        return;
    print_error("got status %d (%s), want %d (%s)\n", got, got ? test_error.message : "", want,
                mention ? mention : "");
    _fail(file, line);
}

uint64_t test_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    uint64_t mixed = (*state ^ *state >> 32) * 0x9e3779b97f4a7c15u;
    return mixed ^ mixed >> 29;
}

size_t test_below(uint64_t *state, size_t bound) {
    return test_random(state) % bound;
}

double test_uniform(uint64_t *state) {
    return (double)(test_random(state) >> 11) * 0x1p-52 - 1;
}

int main(void) {
    return _cmocka_run_group_tests("tests", tests, test_count, NULL, NULL);
}
