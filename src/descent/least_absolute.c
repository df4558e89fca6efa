/* The absolute error is linear between the points where a residual is zero, so its minimum is at a corner,
 * where the model passes through as many rows as it has terms. The walk lets go of one such row at a time,
 * and follows that edge to its lowest point (the idea of Barrodale and Roberts). */
#include "descent/least_absolute.h"

#include "base/random.h"
#include "base/vectors.h"

enum { MOST_EDGES_PER_TERM = 200, ROUNDS = 2, REFINEMENTS = 2 };
/* A term is held by a row's number, or else by one of these. */
enum { NOT_YET_HELD = -1, ALWAYS_HELD = -2 };
static const double JITTER = 1e-10, LEAST_PIVOT = 1e-11, LEAST_GAIN = 1e-9, FAR_FROM_ZERO = 100;

typedef struct {
    double distance, weight; /* along the edge; and by how much the slope rises there */
    size_t row;
} crossing;

/* Vectors are packed for the rows, and so have `stride` elements. */
typedef struct {
    const fl_samples *rows;
    fl_row_view view;
    size_t count, terms, stride, response;
    double *point, *direction, *row, *buffer;
    double *pull;       /* the sum of the free rows, each times its sign */
    double *edges;      /* for each term, the move that changes its holder's residual by 1, and no other's */
    const double *tilt; /* may be NULL: the slope of a linear term that is added to the error */
    int64_t *holders;
    double *residuals, *rates;
    int8_t *signs; /* 0 for a holder */
    crossing *crossings;
    fitline_run run;
    bool is_cancelled;
} walk;

/* Sets `row`, and returns the response. */
static double fetch_row(walk *w, size_t number) {
    fl_row_block block = fl_samples_block(w->rows, &w->view, number, 1, w->buffer);
    fl_copy(w->row, block.x, block.columns);
    w->row[block.columns] = block.has_intercept;
    return block.y[w->response];
}

static void set_sign(walk *w, size_t number, int sign) {
    fetch_row(w, number);
    fl_add_scaled(w->pull, w->pull, sign - w->signs[number], w->row, w->terms);
    w->signs[number] = (int8_t)sign;
}

static double true_residual(walk *w, size_t number) {
    double response = fetch_row(w, number);
    return fl_dot(w->row, w->point, w->terms) - response;
}

/* Ties between rows would let the walk go round in circles, so the residuals are shaken a little. */
static void begin_round(walk *w) {
    double typical = 0;
    for (size_t i = 0; i < w->count; i++) {
        w->residuals[i] = true_residual(w, i);
        typical += fabs(w->residuals[i]) / (double)w->count;
    }
    fl_random random = {.purpose = FL_FOR_DIRECTIONS};
    for (size_t j = 0; j < w->terms; j++)
        w->pull[j] = w->tilt ? w->tilt[j] : 0;
    for (size_t i = 0; i < w->count; i++) {
        w->residuals[i] += JITTER * (fabs(w->residuals[i]) + 1e-3 * typical) * fl_random_signed(&random);
        w->signs[i] = 0;
        set_sign(w, i, w->residuals[i] < 0 ? -1 : 1);
    }
    fl_clear(w->edges, w->terms * w->stride);
    for (size_t j = 0; j < w->terms; j++) {
        w->edges[j * w->stride + j] = 1;
        w->holders[j] = w->holders[j] == ALWAYS_HELD ? ALWAYS_HELD : NOT_YET_HELD;
    }
}

/* Letting go of a row costs 1 for each unit moved. Returns `terms` if no edge leads down. */
static size_t choose_edge(const walk *w) {
    size_t best = w->terms;
    double steepest = 1 + LEAST_GAIN;
    for (size_t j = 0; j < w->terms; j++) {
        if (w->holders[j] == NOT_YET_HELD)
            return j;
        double slope = fabs(fl_dot(w->pull, w->edges + j * w->stride, w->terms));
        if (w->holders[j] >= 0 && slope > steepest) {
            steepest = slope;
            best = j;
        }
    }
    return best;
}

static size_t find_crossings(walk *w) {
    size_t block_rows = fl_block_rows(w->rows);
    for (size_t first = 0; first < w->count; first += block_rows) {
        fl_row_block block = fl_samples_block(w->rows, &w->view, first, block_rows, w->buffer);
        w->rows->kernels->predict_rows(&block, w->direction, w->rates + first);
    }
    double least = LEAST_PIVOT * fl_largest(w->rates, w->count);
    size_t count = 0;
    for (size_t i = 0; i < w->count; i++) {
        double closing = -w->signs[i] * w->rates[i];
        w->crossings[count] = (crossing){fabs(w->residuals[i]) / closing, 2 * closing, i};
        count += closing > least;
    }
    return count;
}

static void swap(crossing *a, crossing *b) {
    crossing former = *a;
    *a = *b;
    *b = former;
}

/* Quickselect: the place of the crossing at which the weights reach `needed`, with the nearer ones before it.
 */
static size_t select_crossing(crossing *crossings, size_t count, double needed) {
    size_t low = 0;
    size_t high = count - 1;
    while (low < high) {
        swap(&crossings[low + (high - low) / 2], &crossings[high]);
        size_t split = low;
        double nearer = 0;
        for (size_t i = low; i < high; i++) {
            /* Ties go to either side by turns, so that many of them do not make this quadratic. */
            double gap = crossings[i].distance - crossings[high].distance;
            bool is_nearer = gap < 0 || (gap == 0 && i % 2);
            nearer += is_nearer * crossings[i].weight;
            swap(&crossings[i], &crossings[split]);
            split += is_nearer;
        }
        swap(&crossings[split], &crossings[high]);
        if (split > low && nearer >= needed) {
            high = split - 1;
        } else if (split == high || nearer + crossings[split].weight >= needed) {
            return split;
        } else {
            needed -= nearer + crossings[split].weight;
            low = split + 1;
        }
    }
    return low;
}

static void exchange_holder(walk *w, size_t term, size_t number) {
    set_sign(w, number, 0);
    w->holders[term] = (int64_t)number;
    double *own = w->edges + term * w->stride;
    fl_scale(own, 1 / fl_dot(w->row, own, w->terms), w->terms);
    for (size_t j = 0; j < w->terms; j++) {
        double *edge = w->edges + j * w->stride;
        if (j != term)
            fl_add_scaled(edge, edge, -fl_dot(w->row, edge, w->terms), own, w->terms);
    }
}

static bool follow_edge(walk *w, size_t term) {
    fl_copy(w->direction, w->edges + term * w->stride, w->terms);
    double slope = fl_dot(w->pull, w->direction, w->terms);
    int way = slope > 0 ? -1 : 1;
    fl_scale(w->direction, way, w->terms);
    size_t count = find_crossings(w);
    if (count == 0)
        return false;
    bool is_held = w->holders[term] >= 0;
    size_t last = select_crossing(w->crossings, count, fabs(slope) - is_held);
    double distance = w->crossings[last].distance;
    fl_add_scaled(w->point, w->point, distance, w->direction, w->terms);
    fl_add_scaled(w->residuals, w->residuals, distance, w->rates, w->count);
    for (size_t i = 0; i < last; i++)
        set_sign(w, w->crossings[i].row, -w->signs[w->crossings[i].row]);
    if (is_held)
        set_sign(w, (size_t)w->holders[term], way);
    exchange_holder(w, term, w->crossings[last].row);
    return true;
}

/* Ends on the corner of the true responses, not the shaken ones. */
static bool walk_down(walk *w) {
    begin_round(w);
    size_t left = MOST_EDGES_PER_TERM * (w->terms + 10);
    for (size_t term; (term = choose_edge(w)) < w->terms; left--) {
        w->is_cancelled = w->run.progress && !w->run.progress(w->run.progress_context, 0, 0);
        if (left == 0 || w->is_cancelled || !follow_edge(w, term))
            return false;
    }
    for (size_t i = 0; i < REFINEMENTS * w->terms; i++) {
        size_t j = i % w->terms;
        if (w->holders[j] >= 0)
            fl_add_scaled(w->point, w->point, -true_residual(w, (size_t)w->holders[j]),
                          w->edges + j * w->stride, w->terms);
    }
    return fl_all_finite(w->point, w->terms);
}

static walk walk_over(fl_arena *arena, const fl_samples *rows, size_t terms) {
    size_t count = rows->all.count;
    size_t stride = rows->all.stride;
    return (walk){.rows = rows,
                  .count = count,
                  .terms = terms,
                  .stride = stride,
                  .direction = fl_vector(arena, stride),
                  .row = fl_vector(arena, stride),
                  .buffer = fl_vector(arena, fl_block_buffer_size(rows)),
                  .pull = fl_vector(arena, stride),
                  .edges = fl_vector(arena, terms * stride),
                  .holders = FL_NEW(arena, int64_t, terms),
                  .residuals = fl_vector(arena, count),
                  .rates = fl_vector(arena, count),
                  .signs = FL_NEW(arena, int8_t, count),
                  .crossings = FL_NEW(arena, crossing, count)};
}

bool fl_walk_to_corner(fl_arena *arena, const fl_samples *rows, const double *tilt, double *point) {
    walk w = walk_over(arena, rows, rows->all.columns);
    w.tilt = tilt;
    w.point = fl_vector(arena, w.stride);
    if (arena->failed)
        return false;
    fl_copy(w.point, point, w.terms);
    for (int round = 0; round < ROUNDS; round++)
        if (!walk_down(&w))
            return false;
    fl_copy(point, w.point, w.terms);
    return true;
}

static walk walk_create(fl_arena *arena, const fl_regression *r) {
    walk w = walk_over(arena, &r->rows, r->terms);
    w.run = r->run;
    for (size_t j = 0; j < r->terms && !arena->failed; j++) {
        if (r->squares.root[j * r->squares.stride + j] == 0)
            w.holders[(j + r->terms - r->has_intercept) % r->terms] = ALWAYS_HELD;
        if (fabs(r->means[j]) > FAR_FROM_ZERO * r->spreads[j])
            w.view = fl_standard_view(r);
    }
    return w;
}

/* From the least squares solution, which `solution` holds. */
static bool solve(fl_arena *arena, walk *w, const fl_regression *r, double *solution) {
    double *packed = fl_vector(arena, fl_packed_size(r, FL_FOR_ROWS));
    if (arena->failed)
        return false;
    if (w->view.means)
        fl_to_standard(r, solution);
    fl_pack_point(r, FL_FOR_ROWS, solution, packed);
    /* The second round starts where outliers no longer swell the residuals, and with them the shaking. */
    for (size_t i = 0; i < ROUNDS * r->responses; i++) {
        w->response = i / ROUNDS;
        w->point = packed + w->response * w->stride;
        if (!walk_down(w))
            return false;
    }
    fl_unpack_point(r, FL_FOR_ROWS, packed, solution);
    if (w->view.means)
        fl_from_standard(r, solution);
    return true;
}

double fl_least_absolute_work(const fitline_objective *objective) {
    const fl_regression *r = objective->regression;
    return 10 * (double)objective->size * (objective->work + 10 * (double)r->row_count);
}

fitline_status fl_find_least_absolute(fitline_objective *objective, fitline_error *error) {
    fl_regression *r = objective->regression;
    if (r->least_absolute)
        return FITLINE_OK;
    double *solution = fl_vector(&objective->arena, objective->size);
    FL_TRY(fl_arena_status(&objective->arena, error));
    fl_unpack_point(r, FL_FOR_MOMENTS, r->squares.centre.hi, solution);
    fl_arena arena = {0};
    walk w = walk_create(&arena, r);
    bool is_solved = solve(&arena, &w, r, solution);
    fitline_status status =
        w.is_cancelled ? fl_fail(error, FITLINE_CANCELLED, "cancelled") : fl_arena_status(&arena, error);
    fl_arena_free(&arena);
    if (is_solved)
        status = fitline_objective_evaluate(objective, solution, NULL, &r->least_absolute_cost, NULL, error);
    r->least_absolute = is_solved && status == FITLINE_OK ? solution : NULL;
    return status;
}
