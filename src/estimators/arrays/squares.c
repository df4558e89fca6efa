#include "estimators/arrays/squares.h"

fitline_status fl_solve_targets(fl_job *job, const fl_array_moments *moments, double weight,
                                fl_target_solver *solve, void *context, fitline_error *error) {
    fl_dd_array scratch = fl_dd_array_create(&job->arena, fl_matrix_stride(moments->size));
    FL_TRY(fl_arena_status(&job->arena, error));
    double scale = job->options->sums_errors ? 1 : ldexp(weight, moments->centred.weight_exponent);
    for (size_t target = 0; target < job->solutions;) {
        double alpha = fl_job_alpha(job, target);
        fl_arena arena = {0};
        fl_inverse inverse = {.engine = &job->engine,
                              .of = moments,
                              .ridge = alpha > 0 ? alpha * scale : 0,
                              .tolerance = alpha > 0 ? 0 : job->options->tolerance,
                              .stops_early = !job->is_exact};
        fitline_status status = fl_inverse_create(&arena, &inverse, error);
        job->needs_exact_sums = inverse.needs_exact_sums && inverse.stops_early;
        job->result->rank = moments->size - inverse.null_count;
        for (; status == FITLINE_OK && target < job->solutions && fl_job_alpha(job, target) == alpha;
             target++) {
            solve(context, &inverse, target, scratch);
            job->steps[target] = 1;
            if (job->after_alpha && !job->needs_exact_sums && (target + 1) % job->targets == 0)
                status = job->after_alpha(job, &inverse, target + 1 - job->targets, error);
        }
        fl_arena_free(&arena);
        if (status != FITLINE_OK || job->needs_exact_sums)
            return status;
    }
    return FITLINE_OK;
}

static void solve_target(void *context, const fl_inverse *inverse, size_t target, fl_dd_array solution) {
    const fl_job *job = context;
    const fl_centred *centred = &inverse->of->centred;
    size_t y = 1 + job->size + target % job->targets;
    double *coefficients = job->coefficients + target * job->size;
    fl_inverse_products(inverse, y, solution);
    fl_inverse_solve(inverse, solution);
    for (size_t j = 0; j < job->size; j++) {
        fl_dd_set(solution, j,
                  fl_dd_scale(fl_dd_get(solution, j), centred->exponents[y] - centred->exponents[j + 1]));
        coefficients[j] = solution.hi[j];
    }
    fl_inverse_shorten(inverse, coefficients);
    fl_dd intercept = fl_dd_scale(fl_dd_get(centred->means, y), centred->exponents[y]);
    for (size_t j = 0; j < job->size; j++)
        intercept =
            fl_dd_add_product(intercept, (fl_dd){-coefficients[j], -solution.lo[j]},
                              fl_dd_scale(fl_dd_get(centred->means, j + 1), centred->exponents[j + 1]));
    job->intercepts[target] = job->data->no_intercept ? 0 : intercept.hi;
}

fitline_status fl_fit_squares(fl_job *job, const fl_array_moments *moments, fitline_error *error) {
    return fl_solve_targets(job, moments, moments->centred.weight.hi, solve_target, job, error);
}
