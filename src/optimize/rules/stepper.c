#include "optimize/rules/stepper.h"

#include "base/vectors.h"

static fitline_status check_rate(double rate, fitline_error *error) {
    if (!isfinite(rate) || rate <= 0)
        return fl_fail(error, FITLINE_BAD_CALL, "a stepper needs a rate above 0");
    return FITLINE_OK;
}

fitline_status fitline_stepper_create(size_t size, const fitline_rule *rule, fitline_stepper **out,
                                      fitline_error *error) {
    *out = NULL;
    const fl_method *method;
    const fl_kernels *kernels;
    FL_TRY(check_rate(rule ? rule->rate : 0, error));
    FL_TRY(fl_find_method(rule, &method, error));
    FL_TRY(fl_kernels_select(NULL, &kernels, error));
    if (method->family != FL_RULE)
        return fl_fail(error, FITLINE_BAD_CALL, "%s evaluates the function itself; use fitline_minimize",
                       method->name);
    if (size == 0 || size > FL_MAX_VARIABLES)
        return fl_fail(error, FITLINE_BAD_CALL, "a stepper takes from 1 to %d variables", FL_MAX_VARIABLES);
    fitline_stepper *stepper = fl_owner_create(sizeof *stepper);
    if (!stepper)
        return fl_no_memory(error);
    size_t width = fl_round_up(size, FL_MAX_LANES);
    stepper->kernels = kernels->descent;
    stepper->update = fl_update_create(&stepper->arena, method, rule, width);
    stepper->size = size;
    stepper->sign = rule->maximize ? -1 : 1;
    stepper->gradient = fl_vector(&stepper->arena, width);
    stepper->point = fl_vector(&stepper->arena, width);
    return fl_owner_hand_over(fl_arena_status(&stepper->arena, error), stepper, out);
}

fitline_status fitline_stepper_step(fitline_stepper *stepper, const double *gradient, double *point,
                                    fitline_error *error) {
    for (size_t i = 0; i < stepper->size; i++) {
        if (!isfinite(gradient[i]))
            return fl_fail(error, FITLINE_BAD_DATA, "element %zu of the gradient is not finite", i);
        stepper->gradient[i] = stepper->sign * gradient[i];
    }
    fl_copy(stepper->point, point, stepper->size);
    stepper->kernels->update(&stepper->update, stepper->gradient, stepper->point);
    fl_copy(point, stepper->point, stepper->size);
    return FITLINE_OK;
}

fitline_status fitline_stepper_set_rate(fitline_stepper *stepper, double rate, fitline_error *error) {
    FL_TRY(check_rate(rate, error));
    stepper->update.rate = rate;
    return FITLINE_OK;
}

void fitline_stepper_destroy(fitline_stepper *stepper) {
    fl_owner_destroy(stepper);
}
