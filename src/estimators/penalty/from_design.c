#include "estimators/penalty/from_design.h"

#include "formula/design_matrix.h"
#include "moments/working.h"
#include "platform/resources.h"

static void add_line(const fl_cloud *c, size_t to, size_t from, size_t step, fl_dd factor) {
    for (size_t at = 0; at < c->count * step; at += step)
        fl_dd_set(c->cross, to + at,
                  fl_dd_add_product(fl_dd_get(c->cross, to + at), factor, fl_dd_get(c->cross, from + at)));
}

/* From working columns to design columns. Links lead to earlier columns, so the last goes first. */
static void follow_links(const fl_share_lists *links, fl_cloud *c) {
    for (size_t j = c->count; j-- > 0;)
        for (size_t at = links->starts[j]; at < links->starts[j + 1]; at++) {
            const fl_share *link = &links->shares[at];
            fl_dd_set(
                c->means, j,
                fl_dd_add_product(fl_dd_get(c->means, j), link->factor, fl_dd_get(c->means, link->index)));
            if (link->index == 0)
                continue;
            c->sizes[j] += fabs(link->factor.hi) * c->sizes[link->index];
            add_line(c, j * c->stride, link->index * c->stride, 1, link->factor);
            add_line(c, j, link->index, c->stride, link->factor);
        }
}

static fitline_status make_cloud(fl_arena *arena, const fl_engine *engine, const fl_design_sums *of,
                                 const fl_sums *sums, fl_cloud *c, fitline_error *error) {
    *c = fl_cloud_create(arena, of->design->column_count + of->design->schema->response_count);
    const bool *is_dropped = FL_NEW(arena, bool, c->count);
    FL_TRY(fl_arena_status(arena, error));
    fl_working working;
    FL_TRY(fl_working_create(arena, sums, of->design, of->codes, is_dropped, &working, error));
    FL_TRY(fl_working_gram(arena, &working, c->cross, c->stride, c->sizes, error));
    c->exponents = working.exponents;
    c->weight_exponent = sums->weight_exponent;
    c->is_exact = sums->is_exact;
    fl_cloud_centre(c, engine->kernels);
    follow_links(&working.links, c);
    return FITLINE_OK;
}

fitline_status fl_source_of_design_sums(fl_arena *arena, fl_problem_source outline, const fl_engine *engine,
                                        const fl_design_sums *sums, const fl_problem_source **out,
                                        fitline_error *error) {
    size_t count = sums->design->column_count + sums->design->schema->response_count;
    FL_TRY(fl_check_memory((double)((outline.fold_count + 3) * count * count * sizeof(fl_dd)), "this model",
                           error));
    fl_clouds clouds = {.tested = FL_NEW(arena, fl_cloud, outline.fold_count)};
    FL_TRY(fl_arena_status(arena, error));
    for (size_t fold = 0; fold < outline.fold_count; fold++)
        FL_TRY(make_cloud(arena, engine, sums, &sums->sums->folds[fold], &clouds.tested[fold], error));
    FL_TRY(make_cloud(arena, engine, sums, &sums->sums->total, &clouds.all, error));
    return fl_source_of_moments(arena, outline, &clouds, out, error);
}

/* The design's columns, the responses, the weights, and the keys of the folds. */
static fitline_status fill_tile(const void *context, const fl_tile *tile, fitline_error *error) {
    const fl_design_table *table = context;
    const fl_schema *schema = table->reading->design->schema;
    size_t columns = table->reading->design->column_count;
    double *weights = tile->cells + (columns + schema->response_count) * tile->stride;
    for (size_t row = 0; row < tile->rows->count; row++) {
        weights[row] = 1;
        if (table->plan->column)
            FL_TRY(fl_fold_key(table->plan, tile->rows, row, &weights[tile->stride + row], error));
    }
    fl_tile_design(tile, columns, (fl_dd_array){tile->cells, NULL});
    fl_tile_responses(tile, schema, tile->cells + columns * tile->stride);
    return FITLINE_OK;
}

/* Turns the keys into the numbers of their folds. */
static fitline_status number_folds(const fl_fold_plan *plan, double *keys, size_t rows, size_t *count,
                                   fitline_error *error) {
    fl_dealer dealer;
    fl_fold_keys known = {0};
    fl_dealer_start(&dealer, plan);
    for (size_t row = 0; row < rows && fl_has_folds(plan); row++) {
        size_t fold;
        FL_TRY(fl_fold_number(&known, plan->count ? (double)fl_deal(&dealer) : keys[row], &fold, error));
        keys[row] = (double)fold;
    }
    *count = known.count;
    return FITLINE_OK;
}

static fitline_split *list_folds(fl_arena *arena, const double *folds, size_t rows, size_t count) {
    fitline_split *splits = FL_NEW(arena, fitline_split, count);
    int64_t *indices = FL_NEW(arena, int64_t, rows);
    for (size_t fold = 0; fold < count && !arena->failed; fold++) {
        splits[fold].test.indices = indices;
        for (size_t row = 0; row < rows; row++)
            if (folds[row] == (double)fold)
                indices[splits[fold].test.count++] = (int64_t)row;
        indices += splits[fold].test.count;
    }
    return splits;
}

fitline_status fl_source_of_design_rows(fl_arena *arena, fl_problem_source outline, const fl_engine *engine,
                                        fl_design_table *table, const fl_problem_source **out,
                                        fitline_error *error) {
    const fl_design *design = table->reading->design;
    size_t responses = design->schema->response_count;
    fl_loading loading = {.reading = table->reading,
                          .extra = table->plan->column ? &table->plan->field : NULL,
                          .rows = (size_t)table->rows,
                          .columns = design->column_count + responses + 2,
                          .fill = fill_tile,
                          .context = table};
    FL_TRY(fl_load_rows(arena, table->data, &engine->run, &loading, error));
    const fl_matrix *all = &loading.matrix;
    table->rows = (int64_t)all->rows;
    table->incomplete = loading.incomplete;
    double *folds = fl_matrix_column(all, all->columns - 1);
    FL_TRY(number_folds(table->plan, folds, all->rows, &outline.fold_count, error));
    fl_held_rows rows = {.x = fl_matrix_part(all, outline.has_intercept, outline.size),
                         .y = fl_matrix_part(all, design->column_count, responses),
                         .weights = fl_matrix_column(all, all->columns - 2),
                         .splits = list_folds(arena, folds, all->rows, outline.fold_count)};
    return fl_source_of_rows(arena, outline, &rows, out, error);
}
