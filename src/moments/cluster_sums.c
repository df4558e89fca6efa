#include "moments/cluster_sums.h"

/* Past these sizes the products of a row take longer than reading it again. */
enum { MOST_MONOMIALS = 25, MOST_CLUSTERS = 400, MOST_SUMS = 1 << 16 };
/* So few rows are read again in no time. */
enum { FEW_ROWS = 1 << 15 };

bool fl_suits_cluster_sums(const fl_basis *basis, int64_t rows) {
    const fl_schema *schema = basis->schema;
    return basis->group_count == 1 && basis->groups->monomial_count == basis->monomial_count &&
           basis->monomial_count <= MOST_MONOMIALS && schema->response_count == 1 &&
           schema->instrumented_count == 0 && schema->spec.clusters[0] && !schema->spec.clusters[1] &&
           (rows < 0 || rows > FEW_ROWS);
}

fl_cluster_sums *fl_cluster_sums_create(fl_arena *arena, const fl_basis *basis, fl_cluster_sums *total) {
    fl_cluster_sums *sums = FL_NEW(arena, fl_cluster_sums, 1);
    if (!sums)
        return NULL;
    fl_monomial response = fl_monomial_times((fl_monomial){0}, basis->schema->responses->variable, 1);
    *sums = (fl_cluster_sums){.arena = arena,
                              .total = total,
                              .shape = {.left = basis->groups,
                                        .right = basis->groups,
                                        .factors.count = 1,
                                        .stride = fl_round_up(basis->monomial_count - 1, FL_MAX_LANES)},
                              .cells.shape = &sums->shape,
                              .response = fl_basis_find(basis, &response)};
    return sums;
}

void fl_cluster_sums_reset(fl_cluster_sums *part) {
    fl_cell_sums_clear(&part->cells, false);
}

static bool are_too_many(const fl_cluster_sums *sums) {
    return sums->cells.count > MOST_CLUSTERS || sums->cells.count * fl_record_size(&sums->shape) > MOST_SUMS;
}

static fitline_status end_pass(fl_cluster_sums *total, fitline_error *error) {
    total->has_ended_pass = true;
    return fl_no_memory(error);
}

fitline_status fl_cluster_sums_add(fl_cluster_sums *part, const fl_kernels *kernels, const fl_rows *rows,
                                   const fl_dd_array *weighted, const fl_dd_array *plain, uint32_t *records,
                                   fitline_error *error) {
    if (part->total->is_given_up)
        return FITLINE_OK;
    for (size_t first = 0; first < rows->count; first += FL_SUM_ROWS) {
        const uint32_t *codes = rows->keys[FL_CLUSTER_KEY] + first;
        FL_TRY(fl_cell_sums_add_rows(&part->cells, part->arena, &codes,
                                     fl_min(FL_SUM_ROWS, rows->count - first), records + first, error));
        if (are_too_many(part))
            return end_pass(part->total, error);
    }
    size_t count = part->shape.left->monomial_count;
    const double *left[MOST_MONOMIALS], *right[MOST_MONOMIALS];
    for (size_t m = 0; m < count; m++) {
        left[m] = weighted[m].hi;
        right[m - (m > part->response)] = plain[m].hi;
    }
    kernels->add_scattered_products(&(fl_scattered_products){.left = {.count = count, .hi = left},
                                                             .right = {.count = count - 1, .hi = right},
                                                             .rows = rows->count,
                                                             .records = records,
                                                             .sums.hi = part->cells.sums.hi,
                                                             .stride = part->shape.stride});
    return FITLINE_OK;
}

fitline_status fl_cluster_sums_absorb(fl_cluster_sums *total, const fl_cluster_sums *part, int64_t rows_done,
                                      const fl_kernels *kernels, fitline_error *error) {
    for (size_t r = 0; r < part->cells.count && !total->is_given_up; r++) {
        uint32_t record;
        FL_TRY(
            fl_cell_sums_add(&total->cells, total->arena, fl_cell_sums_key(&part->cells, r), &record, error));
        kernels->add_multiple(fl_dd_of(1), (fl_dd_array){fl_cell_sums_record(&part->cells, r).hi, NULL},
                              fl_record_size(&part->shape), fl_cell_sums_record(&total->cells, record));
    }
    total->is_given_up = are_too_many(total);
    return total->is_given_up && rows_done <= FEW_ROWS ? end_pass(total, error) : FITLINE_OK;
}
