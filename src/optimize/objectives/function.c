/* The caller's function, as an objective. */
#include "base/unicode.h"
#include "base/vectors.h"
#include "optimize/objectives/objective.h"
#include "optimize/rules/methods.h"

/* The cube root of the rounding unit, which balances the two errors of a central difference. */
static const double DIFFERENCE_STEP = 6e-6;
static const double ASSUMED_WORK = 1000;

static double evaluate(fl_evaluator *evaluator, const double *point, double *gradient) {
    const fitline_function *function = &evaluator->objective->function;
    if (!gradient || !function->lacks_gradient)
        return function->evaluate(function->context, point, gradient);
    double *moved = evaluator->scratch;
    fl_copy(moved, point, function->size);
    for (size_t i = 0; i < function->size; i++) {
        double h = DIFFERENCE_STEP * fl_larger(fabs(point[i]), 1);
        moved[i] = point[i] + h;
        double ahead = function->evaluate(function->context, moved, NULL);
        moved[i] = point[i] - h;
        double behind = function->evaluate(function->context, moved, NULL);
        gradient[i] = (ahead - behind) / ((point[i] + h) - (point[i] - h));
        moved[i] = point[i];
    }
    evaluator->evaluations += 2 * (int64_t)function->size;
    return function->evaluate(function->context, point, NULL);
}

static fitline_status copy_names(fitline_objective *objective, const char *const *names,
                                 fitline_error *error) {
    fl_arena *arena = &objective->arena;
    objective->names = FL_NEW(arena, const char *, objective->size);
    for (size_t i = 0; i < objective->size && !arena->failed; i++) {
        if (names && (!names[i] || !fl_is_utf8(names[i], strlen(names[i]))))
            return fl_fail(error, FITLINE_BAD_CALL, "name %zu is not UTF-8 text", i + 1);
        objective->names[i] =
            names ? fl_arena_string(arena, names[i]) : fl_arena_format(arena, "x%zu", i + 1);
    }
    return FITLINE_OK;
}

fitline_status fitline_objective_from_function(const fitline_function *function, fitline_objective **out,
                                               fitline_error *error) {
    *out = NULL;
    if (!function || !function->evaluate)
        return fl_fail(error, FITLINE_BAD_CALL, "there is no function to evaluate");
    if (function->size == 0 || function->size > FL_MAX_VARIABLES)
        return fl_fail(error, FITLINE_BAD_CALL, "a function takes from 1 to %d variables", FL_MAX_VARIABLES);
    fitline_objective *objective = fl_owner_create(sizeof *objective);
    if (!objective)
        return fl_no_memory(error);
    objective->function = *function;
    objective->size = function->size;
    objective->value_name = "value";
    objective->evaluate = evaluate;
    objective->scratch_size = function->lacks_gradient ? function->size : 0;
    objective->work = ASSUMED_WORK + (double)function->size;
    return fl_objective_finish(objective, copy_names(objective, function->names, error), out, error);
}
