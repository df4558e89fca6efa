#include "estimators/arrays/sparse.h"

/* A matrix of so few cells is made dense, and has the exact methods. */
enum { MOST_DENSE_CELLS = 1 << 18 };
/* Moments are summed where that takes no longer than iterating would, or too little time to matter. */
static const double PRODUCTS_PER_ENTRY = 4000, FREE_PRODUCTS = 0x1p28;
/* The same for memory: the moments of so many columns are small, and a pair of columns takes about so much.
 */
enum { FREE_COLUMNS = 512, BYTES_PER_PRODUCT = 128 };

static bool is_narrow(const fitline_array *x) {
    double pairs = (double)x->columns * (double)x->columns;
    return x->columns <= x->rows &&
           (double)x->rows * pairs <= fmax(FREE_PRODUCTS, PRODUCTS_PER_ENTRY * (double)fl_entry_count(x)) &&
           (x->columns <= FREE_COLUMNS || BYTES_PER_PRODUCT * pairs <= fl_sparse_bytes(x));
}

static fitline_status drop_empty_columns(const fl_job *job, fl_sparse_job *s, fitline_error *error) {
    FL_TRY(fl_sparse_drop_empty_columns(&s->arena, &s->data.x, &s->kept, error));
    if (!s->kept)
        return FITLINE_OK;
    s->options.keeps_moments = false;
    if (!s->options.start)
        return FITLINE_OK;
    size_t size = s->data.x.columns, count = job->solutions;
    double *start = fl_vector(&s->arena, count * size);
    FL_TRY(fl_arena_status(&s->arena, error));
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < size; j++)
            start[k * size + j] = s->options.start[k * s->columns + s->kept[j]];
    s->options.start = start;
    return FITLINE_OK;
}

fitline_status fl_sparse_job_begin(fl_job *job, fl_sparse_job *s, fitline_error *error) {
    *s = (fl_sparse_job){.data = *job->data, .options = *job->options, .columns = job->size};
    fitline_array *x = &s->data.x;
    bool is_sorted;
    FL_TRY(fl_sparse_check(&job->engine, x, "X", &is_sorted, error));
    if (!is_sorted)
        FL_TRY(fl_sparse_make_canonical(&s->arena, x, error));
    if (x->columns > FREE_COLUMNS && !s->options.is_partial)
        FL_TRY(drop_empty_columns(job, s, error));
    if (x->columns <= MOST_DENSE_CELLS / x->rows) {
        fl_matrix dense;
        FL_TRY(fl_array_load(&s->arena, &job->engine, x, "X", &dense, error));
        *x = fl_array_of(&dense);
    }
    job->data = &s->data;
    job->options = &s->options;
    job->size = x->columns;
    job->is_iterative = fl_is_sparse(x) && !s->options.is_partial && !is_narrow(x);
    return FITLINE_OK;
}

fitline_status fl_sparse_job_end(fl_job *job, const fl_sparse_job *s, fitline_error *error) {
    if (!s->kept)
        return FITLINE_OK;
    double *all = fl_arena_allocate(job->lasting, job->result->count, s->columns * sizeof(double));
    FL_TRY(fl_arena_status(job->lasting, error));
    for (size_t k = 0; k < job->result->count; k++)
        for (size_t j = 0; j < job->size; j++)
            all[k * s->columns + s->kept[j]] = job->coefficients[k * job->size + j];
    job->result->coefficients = all;
    return FITLINE_OK;
}
