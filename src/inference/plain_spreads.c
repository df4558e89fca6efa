#include "inference/plain_spreads.h"

#include "inference/covariance.h"
#include "kernels/dense_kernels.h"
#include "linalg/cholesky.h"

/* So many rows are worked together, which keeps their columns in the cache. */
enum { TILE_ROWS = 96 };
/* The most columns for each entry of a row. Beyond that a row is sooner worked from its entries alone. */
enum { MOST_SPARSITY = 8 };
/* Doubles keep 12 digits of Mx while the norms of its terms add up to no more than this times its own. */
static const double MOST_CANCELLATION = 4e3;

typedef struct {
    const fl_plain_spreads *p;
    size_t first, count, padded;
    double *design, *whitened; /* TILE_ROWS for each column */
    double sizes[TILE_ROWS], squares[TILE_ROWS];
} tile;

bool fl_has_plain_spreads(const fitline_model *model, const fl_design_rows *rows) {
    const fl_solution *solution = &model->solution;
    return !solution->layout && rows->absorbed_count == 0 &&
           fl_count_kept(solution) == solution->column_count &&
           solution->column_count <= MOST_SPARSITY * rows->entry_count;
}

/* With a column more, for the entries of baselines. */
static size_t panel_size(size_t columns) {
    return fl_round_up(columns + 1, FL_ELIMINATION_ROWS) * TILE_ROWS;
}

double *fl_plain_spreads_room(fl_arena *arena, size_t columns) {
    return fl_arena_scratch(arena, 2 * panel_size(columns), sizeof(double));
}

static void expand_rows(tile *t, const fl_design_rows *rows) {
    size_t columns = t->p->solution->column_count;
    fl_clear(t->design, panel_size(columns));
    for (const fl_entry *entry = rows->entries; entry < rows->entries + rows->entry_count; entry++) {
        const double *values = entry->values.hi + t->first;
        if (!entry->columns)
            fl_copy(t->design + entry->column * TILE_ROWS, values, t->count);
        for (size_t row = 0; entry->columns && row < t->count; row++)
            t->design[entry->columns[t->first + row] * TILE_ROWS + row] = values[row];
    }
    fl_clear(t->sizes, TILE_ROWS);
    for (size_t k = 0; k < columns; k++)
        for (size_t row = 0; row < TILE_ROWS; row++)
            t->sizes[row] += t->p->column_norms[k] * fabs(t->design[k * TILE_ROWS + row]);
}

/* out = -A in, where `transposed` is A', which is read only on and above its diagonal if A is triangular. */
static void multiply(const tile *t, const double *transposed, size_t stride, bool is_triangular, double *in,
                     double *out) {
    size_t columns = t->p->solution->column_count;
    fl_clear(out, panel_size(columns));
    for (size_t j = 0; j < columns; j += FL_ELIMINATION_ROWS)
        t->p->kernels->eliminate(&(fl_elimination){
            .target_count = FL_ELIMINATION_ROWS,
            .source_count = is_triangular ? fl_min(j + FL_ELIMINATION_ROWS, columns) : columns,
            .width = t->padded,
            .stride = TILE_ROWS,
            .factor_stride = stride,
            .targets.hi = out + j * TILE_ROWS,
            .sources.hi = in,
            .factors.hi = (double *)transposed + j});
}

/* NaN where the meat's terms cancel. */
static void find_variances(const tile *t, const fl_meat *meat, double *variances) {
    double diagonals[TILE_ROWS] = {0}, sums[TILE_ROWS] = {0};
    multiply(t, meat->matrix.hi, meat->stride, false, t->whitened, t->design);
    for (size_t j = 0; j < t->p->solution->column_count; j++) {
        const double *own = t->whitened + j * TILE_ROWS, *image = t->design + j * TILE_ROWS;
        double diagonal = fabs(meat->matrix.hi[j * meat->stride + j]) + FL_ROUNDED_VARIANCE_NOISE;
        for (size_t row = 0; row < TILE_ROWS; row++) {
            sums[row] -= own[row] * image[row];
            diagonals[row] += own[row] * own[row] * diagonal;
        }
    }
    for (size_t row = 0; row < t->count; row++)
        variances[row] = diagonals[row] <= FL_TOLERATED_CANCELLATION * sums[row] ? sums[row] : NAN;
}

static void find_spreads(tile *t, double *spreads) {
    const fl_solution *solution = t->p->solution;
    size_t responses = solution->response_count;
    multiply(t, t->p->root_by_column, fl_matrix_stride(solution->column_count), true, t->design, t->whitened);
    fl_clear(t->squares, TILE_ROWS);
    for (size_t j = 0; j < solution->column_count; j++)
        t->p->kernels->add_squares(t->whitened + j * TILE_ROWS, t->padded, t->squares);
    for (size_t r = 0; r < responses; r++) {
        double room[TILE_ROWS], *variances = solution->responses[r].meat.matrix.hi ? room : t->squares;
        if (variances == room)
            find_variances(t, &solution->responses[r].meat, room);
        for (size_t row = 0; row < t->count; row++) {
            double least = t->sizes[row] / MOST_CANCELLATION;
            spreads[row * responses + r] = sqrt(variances[row]);
            if (!(t->squares[row] >= least * least && isnormal(variances[row])))
                spreads[row * responses] = NAN;
        }
    }
}

void fl_find_plain_spreads(const fl_plain_spreads *p, const fl_design_rows *rows, double *room,
                           double *spreads) {
    tile t = {.p = p};
    t.design = room;
    t.whitened = room + panel_size(p->solution->column_count);
    for (; t.first < rows->rows->count; t.first += TILE_ROWS) {
        t.count = fl_min(TILE_ROWS, rows->rows->count - t.first);
        t.padded = fl_round_up(t.count, FL_MAX_LANES);
        expand_rows(&t, rows);
        find_spreads(&t, spreads + t.first * p->solution->response_count);
    }
}
