/* Each round draws values for the nonlinear parameters, solves for the linear ones, and refines the best few
 * by variable projection. Every other round keeps the best minimum so far and redraws only a part of it,
 * which finds the second peak or the third exponential once the others are in place. */
#include "estimators/curve/starts.h"

#include "base/random.h"
#include "estimators/curve/draw.h"
#include "estimators/curve/marquardt.h"
#include "expr/derivative.h"

/* Sample rows and draws are for each nonlinear parameter, up to MOST_COUNTED of them. */
enum { SAMPLE_ROWS = 256, DRAWS = 32, MOST_COUNTED = 6 };
/* Projection mostly converges in ten steps; the few that win are then given enough for a long valley. */
enum { SHORTLIST = 4, REFINING_STEPS = 25, FINAL_STEPS = 200 };
/* The sample may rank near minima wrongly, so they are compared again on this many times its rows. */
enum { FINAL_ROWS_FACTOR = 8 };
/* A frequency has a local minimum for each cycle in the data, and so needs this many times the draws. */
enum { PERIODIC_FACTOR = 4, THOROUGH_FACTOR = 4 };
/* In operations on one row: about a second, which only formulas with dozens of parameters reach. */
static const double MOST_WORK = 1e9;
/* Squares within this share belong to one minimum: it is well above the tolerance of the refinement. */
static const double SAME_MINIMUM = 1e-6;
/* In units, for each row: the squares of a curve that passes through the data, but for rounding. */
static const double EXACT_FIT = 1e-26;
/* Squares on some hundreds of rows vary by about a tenth, so a minimum this much above the best is out. */
static const double CONTENDER = 1.25;

typedef struct {
    double *point, squares;
} candidate;

/* The best first. */
typedef struct {
    candidate entries[SHORTLIST];
    size_t count;
} shortlist;

typedef struct {
    fl_curve_rows sample;
    size_t size;
    bool *is_linear;
    size_t *nonlinear, nonlinear_count; /* in the order of the formula */
    fl_marquardt *solver;
    fl_draw *draw;
    fl_random random;
    size_t draws;    /* in a round */
    size_t patience; /* rounds without progress that end the search */
    shortlist drawn, minima;
    double *point;
} multistart;

static bool is_same(const multistart *m, double a, double b) {
    return fabs(a - b) <= SAME_MINIMUM * fmin(a, b) + EXACT_FIT * (double)m->sample.rows.rows;
}

static void offer(const multistart *m, shortlist *list, const double *point, double squares) {
    size_t place = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (is_same(m, squares, list->entries[i].squares))
            return;
        place += list->entries[i].squares < squares;
    }
    if (place == SHORTLIST || !isfinite(squares))
        return;
    list->count = fl_min(list->count + 1, SHORTLIST);
    double *room = list->entries[list->count - 1].point;
    for (size_t i = list->count - 1; i > place; i--)
        list->entries[i] = list->entries[i - 1];
    fl_copy(room, point, m->size);
    list->entries[place] = (candidate){room, squares};
}

static double least_squares(const shortlist *list) {
    return list->count ? list->entries[0].squares : INFINITY;
}

static fitline_status try_point(multistart *m, double *point, int steps, shortlist *list,
                                fitline_error *error) {
    double squares;
    FL_TRY(fl_marquardt_project(m->solver, point, steps, &squares, error));
    offer(m, list, point, squares);
    return FITLINE_OK;
}

/* Parameters that stand side by side in the formula mostly belong to one term, so they are redrawn together.
 */
static fitline_status run_round(multistart *m, bool is_partial, fitline_error *error) {
    enum { LONGEST_RUN = 3 };
    size_t first = 0, count = m->nonlinear_count;
    if (is_partial) {
        count = 1 + fl_random_below(&m->random, fl_min(LONGEST_RUN, m->nonlinear_count - 1));
        first = fl_random_below(&m->random, m->nonlinear_count - count + 1);
    }
    m->drawn.count = 0;
    for (size_t i = 0; i < m->draws; i++) {
        for (size_t j = 0; j < m->size; j++)
            m->point[j] = is_partial && !m->is_linear[j] ? m->minima.entries[0].point[j] : NAN;
        for (size_t k = first; k < first + count; k++)
            m->point[m->nonlinear[k]] = NAN;
        fl_draw_point(m->draw, m->point);
        FL_TRY(try_point(m, m->point, 0, &m->drawn, error));
    }
    for (size_t i = 0; i < m->drawn.count; i++)
        FL_TRY(try_point(m, m->drawn.entries[i].point, REFINING_STEPS, &m->minima, error));
    return FITLINE_OK;
}

static fitline_status run_rounds(multistart *m, fitline_error *error) {
    enum { MOST_PATIENCES = 4 }; /* a minimum at infinity would give progress for ever */
    const double evaluations = (double)m->draws + 2 * SHORTLIST * REFINING_STEPS, size = (double)m->size;
    double work =
        evaluations * (double)m->sample.rows.rows * ((double)m->sample.program->count + size * size / 4);
    size_t most_rounds = fl_min(MOST_PATIENCES * m->patience, 1 + (size_t)(MOST_WORK / work));
    for (size_t round = 0, idle = 0; round < most_rounds && idle < m->patience; round++) {
        double former = least_squares(&m->minima);
        FL_TRY(run_round(m, round % 2 && m->nonlinear_count > 1 && m->minima.count, error));
        if (is_same(m, least_squares(&m->minima), 0))
            break;
        idle = least_squares(&m->minima) < former ? 0 : idle + 1;
    }
    return FITLINE_OK;
}

/* Where a sign is free, as that of a peak's width is, the positive one is expected. The negative parameters
 * are reversed all at once, and then one by one. */
static fitline_status prefer_positive(multistart *m, candidate *best, fitline_error *error) {
    for (size_t k = m->nonlinear_count + 1; k-- > 0;) {
        bool is_changed = false;
        fl_copy(m->point, best->point, m->size);
        for (size_t i = 0; i < m->nonlinear_count; i++)
            if ((k == i || k == m->nonlinear_count) && m->point[m->nonlinear[i]] < 0) {
                m->point[m->nonlinear[i]] *= -1;
                is_changed = true;
            }
        double squares = INFINITY;
        if (is_changed) /* a step, since without one the squares are a difference, and inexact */
            FL_TRY(fl_marquardt_project(m->solver, m->point, 1, &squares, error));
        if (is_same(m, squares, best->squares))
            fl_copy(best->point, m->point, m->size);
    }
    return FITLINE_OK;
}

static fitline_status choose(fl_arena *arena, multistart *m, const fl_curve_rows *rows, double *start,
                             fitline_error *error) {
    shortlist *finalists = &m->drawn;
    FL_TRY(fl_curve_sample(arena, rows, FINAL_ROWS_FACTOR * m->sample.rows.rows, &m->sample, error));
    finalists->count = 0;
    for (size_t i = 0; i < m->minima.count; i++)
        if (!finalists->count || m->minima.entries[i].squares <= CONTENDER * least_squares(&m->minima))
            FL_TRY(try_point(m, m->minima.entries[i].point, FINAL_STEPS, finalists, error));
    if (finalists->count) {
        FL_TRY(prefer_positive(m, finalists->entries, error));
        fl_copy(start, finalists->entries[0].point, m->size);
    }
    return FITLINE_OK;
}

/* Takes each parameter as linear if the curve is linear in it together with those taken before. */
static void sort_parameters(multistart *m, double *degrees, bool *is_seen) {
    const fl_program *program = m->sample.program;
    for (size_t i = 0; i < program->count; i++) {
        size_t j = program->steps[i].input;
        if (program->steps[i].op != FL_OP_INPUT || j >= m->size || is_seen[j])
            continue;
        is_seen[j] = m->is_linear[j] = true;
        m->is_linear[j] = fl_program_is_linear(program, m->is_linear, m->size, degrees);
        if (!m->is_linear[j])
            m->nonlinear[m->nonlinear_count++] = j;
    }
}

static bool is_periodic(const fl_program *program) {
    for (size_t i = 0; i < program->count; i++)
        if (program->steps[i].op == FL_OP_SIN || program->steps[i].op == FL_OP_COS)
            return true;
    return false;
}

static fitline_status prepare(fl_arena *arena, multistart *m, const fl_curve_rows *rows, bool is_thorough,
                              fitline_error *error) {
    const fl_program *program = rows->program;
    *m = (multistart){.sample = *rows,
                      .size = rows->size,
                      .is_linear = FL_NEW(arena, bool, rows->size),
                      .nonlinear = FL_NEW(arena, size_t, rows->size),
                      .random = {.seed = 1, .purpose = FL_FOR_STARTS, .stream = is_thorough},
                      .point = fl_vector(arena, rows->size)};
    for (size_t i = 0; i < SHORTLIST; i++) {
        m->drawn.entries[i].point = fl_vector(arena, m->size);
        m->minima.entries[i].point = fl_vector(arena, m->size);
    }
    double *degrees = fl_vector(arena, program->count);
    bool *is_seen = FL_NEW(arena, bool, m->size);
    FL_TRY(fl_arena_status(arena, error));
    sort_parameters(m, degrees, is_seen);
    size_t counted = fl_min(m->nonlinear_count, MOST_COUNTED), effort = is_thorough ? THOROUGH_FACTOR : 1;
    size_t periodic = is_periodic(program) ? PERIODIC_FACTOR : 1;
    m->draws = DRAWS * counted * periodic;
    m->patience = counted ? effort * (counted * counted + 2 * (periodic - 1)) : 0;
    size_t sampled = fl_max(SAMPLE_ROWS * fl_max(counted, 1) * effort, 4 * m->size);
    FL_TRY(fl_curve_sample(arena, rows, sampled, &m->sample, error));
    FL_TRY(fl_draw_create(arena, &m->sample, m->is_linear, is_thorough, &m->draw, error));
    return fl_marquardt_create(arena, &m->sample, m->is_linear, &m->solver, error);
}

fitline_status fl_curve_find_start(fl_arena *arena, const fl_curve_rows *rows, bool is_thorough,
                                   double *start, fitline_error *error) {
    multistart m;
    FL_TRY(prepare(arena, &m, rows, is_thorough, error));
    fl_copy(m.point, start, m.size);
    FL_TRY(try_point(&m, m.point, REFINING_STEPS, &m.minima, error));
    FL_TRY(run_rounds(&m, error));
    return choose(arena, &m, rows, start, error);
}
