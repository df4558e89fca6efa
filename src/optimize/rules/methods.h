/* The methods by name, and the state of an update rule. */
#ifndef FL_OPTIMIZE_RULES_METHODS_H
#define FL_OPTIMIZE_RULES_METHODS_H

#include "fitline.h"
#include "kernels/descent_kernels.h"

enum { FL_MAX_VARIABLES = 10000000 };

typedef enum { FL_RULE, FL_LBFGS, FL_COORDINATE, FL_NEIGHBOURS, FL_AXES } fl_family;

typedef struct {
    const char *name, *title;
    fl_family family;
    fl_update_kind update; /* of FL_RULE, without momentum */
    bool takes_momentum, is_stochastic;
} fl_method;

static inline bool fl_is_probing(const fl_method *method) {
    return method->family == FL_NEIGHBOURS || method->family == FL_AXES;
}

/* Whether the rule's steps are proportional to the gradient, rather than of about the size of the rate. */
static inline bool fl_is_linear(const fl_method *method) {
    return method->family == FL_RULE && method->update == FL_PLAIN;
}

/* Finds the rule's method, and checks the rest of the rule against it. */
fitline_status fl_find_method(const fitline_rule *rule, const fl_method **method, fitline_error *error);

/* For vectors of `width` elements. A failure is recorded in the arena. */
fl_update fl_update_create(fl_arena *arena, const fl_method *method, const fitline_rule *rule, size_t width);
void fl_update_reset(fl_update *update);

#endif
