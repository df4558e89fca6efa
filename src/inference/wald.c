#include "inference/wald.h"

#include "inference/covariance.h"

static bool has_variance(void *context, size_t j, fl_dd left_over, fl_dd_array combination) {
    fl_wald *wald = context;
    if (j == wald->size)
        return false;
    double cancelled = 0;
    for (size_t k = 0; k <= j; k++)
        cancelled += (combination.hi[k] * wald->norms[k]) * (combination.hi[k] * wald->norms[k]);
    double noise = wald->cholesky.is_exact ? FL_EXACT_VARIANCE_NOISE : FL_ROUNDED_VARIANCE_NOISE;
    /* The classical covariance is the identity, so a variance that is tiny beside 1 is of scores that are 0.
     */
    bool is_kept = left_over.hi > noise * cancelled + FL_EXACT_VARIANCE_NOISE;
    wald->cancellation = is_kept ? fmax(wald->cancellation, cancelled / left_over.hi) : INFINITY;
    wald->rank += is_kept;
    return is_kept;
}

fitline_status fl_wald_init(fl_wald *wald, fl_arena *arena, size_t size, bool is_exact,
                            const fitline_run *run, fitline_error *error) {
    *wald = (fl_wald){.size = size,
                      .cholesky = {.is_exact = is_exact, .keeps = has_variance, .context = wald, .run = run},
                      .norms = fl_vector(arena, size)};
    FL_TRY(fl_kernels_select(run, &wald->cholesky.kernels, error));
    return fl_cholesky_init(&wald->cholesky, size + 1, arena, arena, error);
}

fitline_status fl_wald_solve(fl_wald *wald, fitline_error *error) {
    const double *matrix = wald->cholesky.gram.hi;
    size_t stride = wald->cholesky.stride;
    for (size_t j = 0; j < wald->size; j++)
        wald->norms[j] = sqrt(fabs(matrix[j * stride + j]));
    FL_TRY(fl_cholesky_run(&wald->cholesky, error));
    for (size_t j = 0; j < wald->size; j++)
        wald->value += matrix[j * stride + wald->size] * matrix[j * stride + wald->size];
    return FITLINE_OK;
}

double fl_wald_f(const fl_wald *wald, const fitline_summary *summary) {
    bool is_one_way = summary->cluster_counts[0] > 0 && summary->cluster_counts[1] == 0;
    if (wald->rank < wald->size || (is_one_way && (int64_t)wald->size >= summary->cluster_counts[0]))
        return NAN;
    return isfinite(wald->value) ? wald->value / (double)wald->size : NAN;
}
