#include "estimators/arrays/gather.h"

#include "moments/origin.h"
#include "platform/resources.h"

enum { FEWEST_PILOT_ROWS = 8, MOST_PILOT_ROWS = 128, MOST_PREFETCHED_COLUMNS = 128 };
/* In standard deviations: a mean that is nearer 0 is not worth subtracting. */
static const double TOLERATED_MEAN = 1, TOLERATED_EXACT_MEAN = 4;

/* The columns are the intercept's, those of x and those of y. Each enters as value * scale - shift. */
typedef struct {
    fl_job *job;
    size_t count;
    int *exponents;
    double *scales, *shifts, *ones;
    fitline_rows rows; /* of the pass in hand */
} gathering;

static void read_columns(const gathering *g, fitline_rows rows, fl_array_block out) {
    const fitline_array *arrays[] = {&g->job->data->x, &g->job->data->y};
    for (size_t i = 0, first = 1; i < FL_COUNT(arrays); first += arrays[i++]->columns)
        fl_array_read(g->job->engine.kernels, arrays[i], rows,
                      (fl_array_block){out.cells + first * out.stride, out.stride, out.columns + first});
}

/* Lets the sums of this slab hide the wait for the next one, if the cache has room for both. */
static void plan_prefetch(const gathering *g, size_t next, fl_slab *slab) {
    const fitline_array *x = &g->job->data->x, *y = &g->job->data->y;
    fl_prefetch *plan = &slab->prefetch;
    *plan = (fl_prefetch){.starts = slab->next, .bytes = slab->count * fl_array_cell_bytes(x)};
    if (g->rows.indices || g->count > MOST_PREFETCHED_COLUMNS || next + slab->count > x->rows)
        return;
    bool is_packed = fl_array_is_by_rows(x) && x->row_stride == (ptrdiff_t)x->columns;
    for (size_t j = 0; j < x->columns && (is_packed || x->row_stride == 1); j++)
        slab->next[plan->count++] =
            is_packed ? (const char *)fl_array_at(x, next, 0) + j * plan->bytes : fl_array_at(x, next, j);
    slab->next[plan->count++] = fl_array_at(y, next, 0);
}

/* The error of an exact sum goes with the largest value in it, so a row of no weight is made zeros. A value
 * that is not finite becomes NaN, and is still found. */
static void blank_unweighted(const gathering *g, fl_slab *slab) {
    for (size_t i = 0; i < slab->count; i++)
        for (size_t j = 0; j < g->count && slab->weights[i] == 0; j++) {
            slab->cells.hi[j * slab->stride + i] *= 0;
            slab->cells.lo[j * slab->stride + i] = 0;
        }
}

static void fill(const void *context, fl_slab *slab) {
    const gathering *g = context;
    const fl_job *job = g->job;
    const fl_kernels *kernels = job->engine.kernels;
    fitline_rows rows = {g->rows.indices ? g->rows.indices + slab->first : NULL, g->rows.first + slab->first,
                         slab->count};
    bool may_blank = job->is_exact && job->data->weights;
    slab->hi[0] = g->ones;
    read_columns(g, rows, (fl_array_block){slab->cells.hi, slab->stride, slab->hi});
    for (size_t j = 0; j < g->count; j++) {
        slab->lo[j] = NULL;
        bool is_ready = g->scales[j] == 1 && g->shifts[j] == 0 && slab->count == slab->padded && !may_blank;
        if (is_ready && !fl_repays_copy(slab->hi[j], g->count))
            continue;
        double *hi = slab->cells.hi + j * slab->stride,
               *lo = job->is_exact ? slab->cells.lo + j * slab->stride : NULL;
        if (kernels->shift(slab->hi[j], slab->count, g->scales[j], g->shifts[j], hi, lo))
            slab->lo[j] = lo;
        slab->hi[j] = hi;
    }
    if (job->data->weights) {
        for (size_t i = 0; i < rows.count; i++)
            slab->weights[i] = job->data->weights[fl_row_at(&rows, i)];
        kernels->shift(slab->weights, rows.count, ldexp(1, -job->weight_exponent), 0, slab->weights, NULL);
    }
    if (may_blank)
        blank_unweighted(g, slab);
    plan_prefetch(g, rows.first + rows.count, slab);
}

/* Rows that have weight, spread over them all. */
static fitline_rows choose_pilot(const fl_job *job, int64_t *indices) {
    size_t wanted = fl_min(fl_max(job->rows / 64, FEWEST_PILOT_ROWS), MOST_PILOT_ROWS), count = 0;
    for (size_t row = 0; row < job->rows; row++)
        if (fl_job_weight(job, row) > 0) {
            indices[count++] = (int64_t)row;
            row += job->rows / wanted;
        }
    return (fitline_rows){.indices = indices, .count = count};
}

/* `largest` has each column's magnitude, or is NULL to go by a sample. */
static fitline_status choose_origins(gathering *g, const double *largest, fitline_error *error) {
    fl_job *job = g->job;
    int64_t indices[MOST_PILOT_ROWS];
    fitline_rows pilot = choose_pilot(job, indices);
    fl_array_block block = {fl_vector(&job->arena, g->count * pilot.count), pilot.count,
                            FL_NEW(&job->arena, const double *, g->count)};
    FL_TRY(fl_arena_status(&job->arena, error));
    read_columns(g, pilot, block);
    g->scales[0] = 1;
    for (size_t j = 1; j < g->count; j++) {
        double size = largest ? largest[j] : fl_largest(block.columns[j], pilot.count);
        g->exponents[j] = size > 0 && size < INFINITY ? fl_exponent_for(size, 1) : 0;
        g->scales[j] = ldexp(1, -g->exponents[j]);
        g->shifts[j] = g->scales[j] * fl_shift_for(block.columns[j], pilot.count, g->scales[j],
                                                   job->is_exact ? TOLERATED_EXACT_MEAN : TOLERATED_MEAN);
    }
    return FITLINE_OK;
}

static fitline_status sum_rows(gathering *g, fitline_rows rows, fl_cloud *cloud, fitline_error *error) {
    fl_job *job = g->job;
    *cloud = fl_cloud_create(&job->arena, g->count);
    FL_TRY(fl_arena_status(&job->arena, error));
    g->rows = rows;
    fl_product_pass pass = {.columns = g->count,
                            .rows = rows.count,
                            .is_exact = job->is_exact,
                            .is_weighted = job->data->weights,
                            .fill = fill,
                            .context = g};
    return rows.count ? fl_sum_products(&job->engine, &pass, cloud->cross, error) : FITLINE_OK;
}

static void finish(const gathering *g, fl_cloud *cloud) {
    cloud->exponents = g->exponents;
    cloud->weight_exponent = g->job->weight_exponent;
    cloud->is_exact = g->job->is_exact;
    for (size_t j = 0; j < g->count; j++)
        cloud->sizes[j] = sqrt(cloud->cross.hi[j * (cloud->stride + 1)]);
    fl_cloud_centre(cloud, g->job->engine.kernels);
    for (size_t j = 0; j < g->count; j++)
        fl_dd_set(cloud->means, j, fl_dd_add(fl_dd_get(cloud->means, j), fl_dd_of(g->shifts[j])));
}

/* Leaves the cloud of all rows unfinished. */
static fitline_status sum_all(gathering *g, const fl_splits *splits, fl_clouds *clouds,
                              fitline_error *error) {
    fl_cloud *all = &clouds->all;
    FL_TRY(sum_rows(g, (fitline_rows){.count = splits->is_partition ? 0 : g->job->rows}, all, error));
    for (size_t k = 0; k < splits->count; k++) {
        FL_TRY(sum_rows(g, splits->list[k].test, &clouds->tested[k], error));
        if (splits->is_partition)
            g->job->engine.kernels->add_multiple(fl_dd_of(1), clouds->tested[k].cross,
                                                 all->count * all->stride, all->cross);
        finish(g, &clouds->tested[k]);
        if (splits->list[k].train.count == 0)
            continue;
        FL_TRY(sum_rows(g, splits->list[k].train, &clouds->trained[k], error));
        finish(g, &clouds->trained[k]);
    }
    return FITLINE_OK;
}

static bool is_sound(const fl_cloud *sums) {
    for (size_t j = 1; j < sums->count; j++) {
        double squares = sums->cross.hi[j * (sums->stride + 1)];
        if (!fl_is_in_range(squares) && (squares != 0 || sums->cross.hi[j] != 0))
            return false;
    }
    return true;
}

fitline_status fl_gather_clouds(fl_job *job, const fl_splits *splits, fl_clouds *clouds,
                                fitline_error *error) {
    fl_arena *arena = &job->arena;
    size_t count = 1 + job->size + job->targets, squares = 4 + splits->count;
    for (size_t k = 0; k < splits->count; k++)
        squares += splits->list[k].train.count > 0;
    FL_TRY(fl_check_memory((double)squares * (double)count * (double)count * sizeof(fl_dd), "this model",
                           error));
    gathering g = {.job = job,
                   .count = count,
                   .exponents = FL_NEW(arena, int, count),
                   .scales = fl_vector(arena, count),
                   .shifts = fl_vector(arena, count),
                   .ones = fl_vector(arena, FL_SLAB_ROWS)};
    *clouds = (fl_clouds){.tested = FL_NEW(arena, fl_cloud, splits->count),
                          .trained = FL_NEW(arena, fl_cloud, splits->count)};
    double *largest = fl_vector(arena, count);
    FL_TRY(choose_origins(&g, NULL, error));
    for (size_t i = 0; i < FL_SLAB_ROWS; i++)
        g.ones[i] = 1;
    FL_TRY(sum_all(&g, splits, clouds, error));
    if (!is_sound(&clouds->all)) {
        FL_TRY(fl_array_survey(&job->data->x, "X", largest + 1, error));
        FL_TRY(fl_array_survey(&job->data->y, "y", largest + 1 + job->size, error));
        FL_TRY(choose_origins(&g, largest, error));
        FL_TRY(sum_all(&g, splits, clouds, error));
    }
    finish(&g, &clouds->all);
    return FITLINE_OK;
}
