#include <string.h>

#include "base/unicode.h"
#include "kernels/kernels.h"

extern const fl_kernels fl_kernels_portable, fl_kernels_avx2, fl_kernels_avx512;

const fl_kernels *fl_kernels_available(size_t index) {
#ifdef __x86_64__
    /* These mirror the flags in cmake/library.cmake. */
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi2");
    if (index == 1 && avx2)
        return &fl_kernels_avx2;
    if (index == 2 && avx512)
        return &fl_kernels_avx512;
#endif
    return index == 0 ? &fl_kernels_portable : NULL;
}

static const fl_kernels *best_kernels(void) {
    size_t index = 0;
    while (fl_kernels_available(index + 1))
        index++;
    return fl_kernels_available(index);
}

fitline_status fl_kernels_select(const fitline_run *run, const fl_kernels **kernels, fitline_error *error) {
    const char *wanted = run ? run->instructions : NULL;
    *kernels = best_kernels();
    if (!wanted || !*wanted)
        return FITLINE_OK;
    for (size_t i = 0; fl_kernels_available(i); i++)
        if (strcmp(fl_kernels_available(i)->name, wanted) == 0) {
            *kernels = fl_kernels_available(i);
            return FITLINE_OK;
        }
    return fl_fail(error, FITLINE_BAD_CALL,
                   "the instructions '%s' are not among those that this processor runs: portable to %s",
                   fl_show(wanted).text, (*kernels)->name);
}

const char *fitline_instructions(void) {
    return best_kernels()->name;
}
