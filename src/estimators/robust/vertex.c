/* The absolute error is linear between the points where a residual is zero, so its minimum is at a vertex,
 * where the model passes through as many rows as it has terms. The walk lets go of one such row at a time,
 * and follows that edge to its lowest point (the idea of Barrodale and Roberts). */
#include "base/random.h"
#include "estimators/robust/robust.h"

enum { MOST_EDGES_PER_TERM = 200, ROUNDS = 2, REFINEMENTS = 2 };
enum { NOT_YET_HELD = -1 };
static const double JITTER = 1e-10, LEAST_PIVOT = 1e-11, LEAST_GAIN = 1e-9;

typedef struct {
    const fl_engine *engine;
    size_t count, terms;
    bool is_at_minimum;
    const double **columns;
    double *point, *direction, *row;
    double *gradient; /* the sum of the free rows, each times its sign */
    double *edges;    /* for each term, the move that changes its holder's residual by 1, and no other's */
    const double *linear_term; /* the slope of a linear term that is added to the error */
    int64_t *holders;          /* for each term, a row's number */
    double *residuals, *rates;
    int8_t *signs; /* 0 for a holder */
    fl_crossing *crossings;

} walk;

/* Sets `row`, and returns the response. */
static double fetch_row(walk *w, size_t number) {
    for (size_t j = 0; j < w->terms; j++)
        w->row[j] = w->columns[j][number];
    return w->columns[w->terms][number];
}

static void set_sign(walk *w, size_t number, int sign) {
    fetch_row(w, number);
    fl_add_scaled(w->gradient, w->gradient, sign - w->signs[number], w->row, w->terms);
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
    fl_copy(w->gradient, w->linear_term, w->terms);
    for (size_t i = 0; i < w->count; i++) {
        w->residuals[i] += JITTER * (fabs(w->residuals[i]) + 1e-3 * typical) * fl_random_signed(&random);
        w->signs[i] = 0;
        set_sign(w, i, w->residuals[i] < 0 ? -1 : 1);
    }
    fl_clear(w->edges, w->terms * w->terms);
    for (size_t j = 0; j < w->terms; j++) {
        w->edges[j * w->terms + j] = 1;
        w->holders[j] = NOT_YET_HELD;
    }
}

/* Letting go of a row costs 1 for each unit moved. Returns `terms` if no edge leads down. */
static size_t choose_edge(const walk *w) {
    size_t best = w->terms;
    double steepest = 1 + LEAST_GAIN;
    for (size_t j = 0; j < w->terms; j++) {
        if (w->holders[j] == NOT_YET_HELD)
            return j;
        double slope = fabs(fl_dot(w->gradient, w->edges + j * w->terms, w->terms));
        if (slope > steepest && !w->is_at_minimum) {
            steepest = slope;
            best = j;
        }
    }
    return best;
}

static size_t find_crossings(walk *w) {
    fl_clear(w->rates, w->count);
    w->engine->dense->add_columns(w->rates, w->direction, w->columns, w->terms, w->count);
    double least = LEAST_PIVOT * fl_largest(w->rates, w->count);
    size_t count = 0;
    for (size_t i = 0; i < w->count; i++) {
        double closing = -w->signs[i] * w->rates[i];
        w->crossings[count] = (fl_crossing){fabs(w->residuals[i]) / closing, 2 * closing, i};
        count += closing > least;
    }
    return count;
}

static void swap(fl_crossing *a, fl_crossing *b) {
    fl_crossing former = *a;
    *a = *b;
    *b = former;
}

/* By quickselect. */
size_t fl_select_crossing(fl_crossing *crossings, size_t count, double needed) {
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
    double *own = w->edges + term * w->terms;
    fl_scale(own, 1 / fl_dot(w->row, own, w->terms), w->terms);
    for (size_t j = 0; j < w->terms; j++) {
        double *edge = w->edges + j * w->terms;
        if (j != term)
            fl_add_scaled(edge, edge, -fl_dot(w->row, edge, w->terms), own, w->terms);
    }
}

static bool follow_edge(walk *w, size_t term) {
    fl_copy(w->direction, w->edges + term * w->terms, w->terms);
    double slope = fl_dot(w->gradient, w->direction, w->terms);
    int way = slope > 0 ? -1 : 1;
    fl_scale(w->direction, way, w->terms);
    size_t count = find_crossings(w);
    if (count == 0)
        return false;
    bool is_held = w->holders[term] >= 0;
    size_t last = fl_select_crossing(w->crossings, count, fabs(slope) - is_held);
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

/* Ends on the vertex of the true responses, not the shaken ones. */
static fitline_status walk_down(walk *w, bool *is_solved, fitline_error *error) {
    begin_round(w);
    *is_solved = false;
    size_t left = MOST_EDGES_PER_TERM * (w->terms + 10);
    for (size_t term; (term = choose_edge(w)) < w->terms; left--) {
        FL_TRY(fl_engine_poll(w->engine, error));
        if (left == 0 || !follow_edge(w, term))
            return FITLINE_OK;
    }
    for (size_t i = 0; i < REFINEMENTS * w->terms; i++) {
        size_t j = i % w->terms;
        fl_add_scaled(w->point, w->point, -true_residual(w, (size_t)w->holders[j]), w->edges + j * w->terms,
                      w->terms);
    }
    *is_solved = fl_all_finite(w->point, w->terms);
    return FITLINE_OK;
}

static void report_vertex(const walk *w, const fl_absolute_problem *problem) {
    fl_copy(problem->point, w->point, w->terms);
    if (problem->basis)
        memcpy(problem->basis, w->holders, w->terms * sizeof *w->holders);
    if (!problem->duals)
        return;
    for (size_t i = 0; i < w->count; i++)
        problem->duals[i] = -w->signs[i];
    for (size_t j = 0; j < w->terms; j++)
        problem->duals[w->holders[j]] = fl_dot(w->gradient, w->edges + j * w->terms, w->terms);
}

fitline_status fl_walk_to_vertex(fl_arena *arena, const fl_engine *engine, const fl_absolute_problem *problem,
                                 bool *is_solved, fitline_error *error) {
    size_t count = problem->rows.rows, terms = problem->rows.columns - 1;
    walk w = {.engine = engine,
              .count = count,
              .terms = terms,
              .is_at_minimum = problem->is_at_minimum,
              .columns = FL_NEW(arena, const double *, terms + 1),
              .point = fl_duplicate(arena, problem->point, terms),
              .direction = fl_vector(arena, terms),
              .row = fl_vector(arena, terms),
              .gradient = fl_vector(arena, terms),
              .edges = fl_vector(arena, terms * terms),
              .linear_term = problem->linear_term,
              .holders = FL_NEW(arena, int64_t, terms),
              .residuals = fl_vector(arena, count),
              .rates = fl_vector(arena, count),
              .signs = FL_NEW(arena, int8_t, count),
              .crossings = FL_NEW(arena, fl_crossing, count)};
    if (!w.point || arena->failed)
        return fl_no_memory(error);
    for (size_t j = 0; j <= terms; j++)
        w.columns[j] = fl_matrix_column(&problem->rows, j);
    /* The second round starts where outliers no longer swell the residuals, and with them the shaking. */
    *is_solved = true;
    for (int round = 0; round < ROUNDS && *is_solved; round++)
        FL_TRY(walk_down(&w, is_solved, error));
    if (*is_solved)
        report_vertex(&w, problem);
    return FITLINE_OK;
}
