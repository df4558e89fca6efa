/* An update rule whose loop is the caller's. */
#ifndef FL_OPTIMIZE_RULES_STEPPER_H
#define FL_OPTIMIZE_RULES_STEPPER_H

#include "optimize/rules/methods.h"

struct fitline_stepper {
    fl_arena arena;
    const fl_descent_kernels *kernels;
    fl_update update;
    size_t size;
    double sign;
    uint64_t epochs;
    double *gradient, *point; /* padded for the kernel */
};

#endif
