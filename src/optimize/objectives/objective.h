/* What every search sees of the function that it searches. */
#ifndef FL_OPTIMIZE_OBJECTIVES_OBJECTIVE_H
#define FL_OPTIMIZE_OBJECTIVES_OBJECTIVE_H

#include "base/text.h"
#include "base/warnings.h"
#include "fitline.h"

typedef struct fl_finite_sum fl_finite_sum; /* optimize/objectives/finite_sum.h */
typedef struct fl_expression fl_expression; /* optimize/objectives/expression.h */

enum { FL_POINT_BLOCK = 256 };

typedef struct {
    double *point, *gradient; /* padded with zeros to a multiple of FL_MAX_LANES */
    double value;
} fl_state;

/* What one thread needs in order to evaluate. */
typedef struct {
    const fitline_objective *objective;
    double *scratch, *moved;
    int threads;           /* that one evaluation may use; 0: those of the objective's run */
    int64_t evaluations;   /* so far */
    fitline_status status; /* stays set after an evaluation that ran out of memory */
} fl_evaluator;

struct fitline_objective {
    fl_arena arena;
    const char *title;      /* the expression or the formula; NULL for the caller's function */
    const char *value_name; /* "value", "MSE", ... */
    size_t size;
    const char **names;
    fl_warnings warnings;

    /* `gradient` may be NULL. */
    double (*evaluate)(fl_evaluator *evaluator, const double *point, double *gradient);
    /* Optional. Values at up to FL_POINT_BLOCK points; columns[i] holds variable i of each. */
    void (*evaluate_block)(fl_evaluator *evaluator, const double *const *columns, size_t count,
                           double *values);
    /* Optional. Why there is no finite value or gradient at `point`; NULL if that is not known. */
    const char *(*describe_fault)(fl_arena *arena, const fitline_objective *objective, const double *point);
    /* Optional. The value on samples that are kept apart. It needs an evaluator that is used for nothing
     * else. */
    double (*validate)(fl_evaluator *evaluator, const double *point);
    size_t scratch_size; /* doubles */
    double work;         /* roughly the nanoseconds of one evaluation, for limits that need no clock */
    bool is_quadratic;

    /* One of these three is set. */
    const fl_finite_sum *finite_sum;
    const fl_expression *expression;
    fitline_function function;

    void *samples;                     /* of a finite sum, for the functions of its table */
    const fitline_objective *unscaled; /* of a finite sum in standard coordinates; else NULL */
};

/* A failure is recorded in the arena. */
fl_evaluator fl_evaluator_create(fl_arena *arena, const fitline_objective *objective);

static inline double fl_evaluate(fl_evaluator *evaluator, const double *point, double *gradient) {
    evaluator->evaluations++;
    return evaluator->objective->evaluate(evaluator, point, gradient);
}

/* The value, and the gradient as `options` ask for it. */
double fl_evaluate_with(fl_evaluator *evaluator, const fitline_gradient_options *options, const double *point,
                        double *gradient);

/* As `evaluate_block`, for any objective. */
void fl_evaluate_block(fl_evaluator *evaluator, const double *const *columns, size_t count, double *values);

/* Checks the options, which may be NULL, and fills in their defaults. */
fitline_status fl_resolve_gradient_options(const fitline_gradient_options *given,
                                           fitline_gradient_options *resolved, fitline_error *error);

/* Hands over a new objective if `status` is FITLINE_OK and no allocation failed; else destroys it. */
fitline_status fl_objective_finish(fitline_objective *objective, fitline_status status,
                                   fitline_objective **out, fitline_error *error);

/* "x = 1, y = 2" for a message, cut short if there are many variables. */
const char *fl_show_point(fl_arena *arena, const fitline_objective *objective, const double *point);

/* A sentence on why there is no finite value or gradient at `point`. */
const char *fl_show_fault(fl_arena *arena, const fitline_objective *objective, const double *point);

#endif
