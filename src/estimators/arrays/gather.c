#include "estimators/arrays/gather.h"

#include "estimators/arrays/serialised.h"
#include "estimators/arrays/table.h"
#include "moments/memory.h"

static fitline_status sum_rows(const fl_job *job, fitline_rows rows, fl_sums *sums, fitline_error *error) {
    if (rows.count == 0)
        return FITLINE_OK;
    fl_array_table table;
    fl_gather gather = {.source = fl_array_table_open(&table, job, rows), .total = sums};
    return fl_gather_run(&gather, error);
}

/* `parts` gets the sums of each split's tested rows, and then those of each one's training rows. */
static fitline_status sum_splits(fl_job *job, const fl_splits *splits, fl_sums *all, fl_sums *parts,
                                 fitline_error *error) {
    size_t count = splits->count;
    if (!splits->is_partition)
        FL_TRY(sum_rows(job, (fitline_rows){.count = job->rows}, all, error));
    for (size_t k = 0; k < 2 * count; k++) {
        const fitline_split *split = &splits->list[k % count];
        fl_sums_init(&parts[k], &job->arena, all->basis, job->is_exact);
        FL_TRY(fl_arena_status(&job->arena, error));
        /* Sums that start from one origin seldom need to be restated. */
        fl_sums_reset(&parts[k], splits->is_partition ? &parts[0] : all);
        FL_TRY(sum_rows(job, k < count ? split->test : split->train, &parts[k], error));
    }
    if (splits->is_partition)
        FL_TRY(fl_sums_add_parts(all, parts, count, job->engine.kernels, error));
    for (size_t k = 0; k < 2 * count; k++)
        fl_sums_move_origin(&parts[k], all->origins, all->weight_exponent);
    return FITLINE_OK;
}

static bool is_in_range(const fl_sums *sums) {
    const fl_cell_sums *products = &sums->cells[0];
    for (size_t j = 1; j < sums->basis->monomial_count; j++) {
        double squares = products->sums.hi[j * (products->shape->stride + 1)];
        if (!fl_is_in_range(squares) && (squares != 0 || products->sums.hi[j] != 0))
            return false;
    }
    return true;
}

static fitline_status add_earlier(fl_job *job, fl_sums *all, fitline_error *error) {
    fl_array_moments earlier;
    FL_TRY(fl_deserialise(&job->arena, job->options->moments, job->options->moments_size, &earlier, error));
    if (earlier.is_closed)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the earlier fit was too wide to add rows to; make every piece a partial fit");
    if (earlier.size != job->size || earlier.centred.count != all->basis->monomial_count)
        return fl_fail(error, FITLINE_BAD_CALL, "the earlier rows had %zu columns and %zu targets",
                       earlier.size, earlier.centred.count - 1 - earlier.size);
    fl_sums sums;
    fl_sums_init(&sums, &job->arena, all->basis, true);
    FL_TRY(fl_centred_to_sums(&earlier.centred, job->engine.kernels, &sums, error));
    FL_TRY(fl_sums_absorb(all, &sums, job->engine.kernels, error));
    all->is_exact &= sums.is_exact;
    return FITLINE_OK;
}

fitline_status fl_gather_arrays(fl_job *job, const fl_splits *splits, fl_split_moments *out,
                                fitline_error *error) {
    fl_arena *arena = &job->arena;
    size_t count = 1 + job->size + job->targets, matrices = FL_SOLVER_MATRICES + 1 + splits->count;
    for (size_t k = 0; k < splits->count; k++)
        matrices += splits->list[k].train.count > 0;
    FL_TRY(fl_check_products_memory(matrices, count, splits->count, error));
    fl_basis basis;
    fl_sums all, *parts = FL_NEW(arena, fl_sums, 2 * splits->count);
    fl_centred *centred = FL_NEW(arena, fl_centred, 2 * splits->count);
    FL_TRY(fl_basis_of_variables(arena, count - 1, job->data->weights, &basis, error));
    fl_sums_init(&all, arena, &basis, job->is_exact);
    FL_TRY(fl_arena_status(arena, error));
    fitline_status status = sum_splits(job, splits, &all, parts, error);
    if (status == FITLINE_BAD_DATA && fl_array_survey(&job->data->x, "X", NULL, error) == FITLINE_OK)
        fl_array_survey(&job->data->y, "y", NULL, error); /* for the value's place */
    FL_TRY(status);
    job->needs_exact_sums |= !job->is_exact && !is_in_range(&all);
    if (fl_job_is_void(job))
        return FITLINE_OK;
    if (job->options->moments && job->options->is_partial)
        FL_TRY(add_earlier(job, &all, error));
    *out = (fl_split_moments){.tested = centred, .trained = centred + splits->count};
    for (size_t k = 0; k < 2 * splits->count; k++)
        if (parts[k].rows > 0)
            FL_TRY(fl_centred_of_variables(&parts[k], job->engine.kernels, &centred[k], error));
    return fl_centred_of_variables(&all, job->engine.kernels, &out->all, error);
}
