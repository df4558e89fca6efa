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
    bool *is_linear, *is_phase;
    size_t *nonlinear, nonlinear_count; /* in the order of the formula */
    fl_marquardt *solver;
    fl_draw *draw;
    fl_random random;
    size_t draws;    /* in a round */
    size_t patience; /* rounds without progress that end the search */
    shortlist drawn, minima;
    bool is_periodic;
    double *point, *inputs, *values; /* scratch */
} multistart;

static bool is_same(const multistart *m, double a, double b) {
    return fabs(a - b) <= SAME_MINIMUM * fmin(a, b) + EXACT_FIT * (double)m->sample.rows.rows;
}

static bool is_wave(const fl_instruction *step) {
    return step->op == FL_OP_SIN || step->op == FL_OP_COS;
}

/* How far the angles turn between the first row and the middle one. Of two points that fit alike, the one
 * that turns more has an alias of the frequency. */
static double turning(const multistart *m, const double *point) {
    const fl_program *program = m->sample.program;
    const fl_matrix *rows = &m->sample.rows;
    double *values[] = {m->values, m->values + program->count}, sum = 0;
    fl_copy(m->inputs, point, m->size);
    for (size_t end = 0; end < FL_COUNT(values); end++) {
        for (size_t column = 1; column < m->sample.column_count; column++)
            m->inputs[m->size + column - 1] = fl_matrix_column(rows, column)[end * rows->rows / 2];
        fl_program_values(program, m->inputs, values[end]);
    }
    for (size_t i = 0; i < program->count; i++)
        if (is_wave(&program->steps[i]))
            sum += fabs(values[1][program->steps[i].a] - values[0][program->steps[i].a]);
    return sum;
}

static void offer(const multistart *m, shortlist *list, const double *point, double squares) {
    size_t place = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (is_same(m, squares, list->entries[i].squares)) {
            if (m->is_periodic && turning(m, point) < turning(m, list->entries[i].point))
                fl_copy(list->entries[i].point, point, m->size);
            return;
        }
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

/* Moves the best point to `m->point` if that is the same curve. */
static fitline_status adopt_if_same(multistart *m, candidate *best, fitline_error *error) {
    double squares; /* with no step they would be a difference, and inexact */
    FL_TRY(fl_marquardt_project(m->solver, m->point, 1, &squares, error));
    if (is_same(m, squares, best->squares))
        fl_copy(best->point, m->point, m->size);
    return FITLINE_OK;
}

/* Where a sign is free, as that of a width or a frequency is, the positive one is expected. Each negative
 * parameter is reversed alone, and then with either neighbour, unless that makes the neighbour worse. */
static fitline_status prefer_positive(multistart *m, candidate *best, fitline_error *error) {
    for (size_t k = 0; k < m->nonlinear_count; k++) {
        size_t j = m->nonlinear[k];
        const size_t partners[] = {j, m->nonlinear[fl_min(k + 1, m->nonlinear_count - 1)],
                                   m->nonlinear[k - (k > 0)]};
        for (size_t i = 0; i < FL_COUNT(partners) && best->point[j] < 0 && !m->is_phase[j]; i++) {
            size_t partner = partners[i];
            if (best->point[partner] > 0 && !m->is_phase[partner])
                continue;
            fl_copy(m->point, best->point, m->size);
            m->point[j] = -best->point[j];
            m->point[partner] = -best->point[partner];
            FL_TRY(adopt_if_same(m, best, error));
        }
    }
    return FITLINE_OK;
}

static size_t count_negative_linear(const multistart *m, const double *point) {
    size_t count = 0;
    for (size_t j = 0; j < m->size; j++)
        count += m->is_linear[j] && point[j] < 0;
    return count;
}

/* Brings each phase between -pi and pi, by way of half a turn if that makes its amplitude positive. */
static fitline_status wrap_phases(multistart *m, candidate *best, fitline_error *error) {
    for (size_t j = 0; j < m->size; j++) {
        if (!m->is_phase[j])
            continue;
        double squares;
        fl_copy(m->point, best->point, m->size);
        m->point[j] = remainder(best->point[j] + M_PI, 2 * M_PI);
        FL_TRY(fl_marquardt_project(m->solver, m->point, 1, &squares, error));
        if (!is_same(m, squares, best->squares) ||
            count_negative_linear(m, m->point) >= count_negative_linear(m, best->point)) {
            fl_copy(m->point, best->point, m->size);
            m->point[j] = remainder(best->point[j], 2 * M_PI);
        }
        FL_TRY(adopt_if_same(m, best, error));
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
        FL_TRY(wrap_phases(m, finalists->entries, error));
        fl_copy(start, finalists->entries[0].point, m->size);
    }
    return FITLINE_OK;
}

/* Takes each parameter as linear if the curve is linear in it together with those taken before. */
static void sort_parameters(multistart *m, bool *is_seen) {
    const fl_program *program = m->sample.program;
    for (size_t i = 0; i < program->count; i++) {
        size_t j = program->steps[i].input;
        if (program->steps[i].op != FL_OP_INPUT || j >= m->size || is_seen[j])
            continue;
        is_seen[j] = m->is_linear[j] = true;
        m->is_linear[j] = fl_program_is_linear(program, m->is_linear, m->size, m->values);
        if (!m->is_linear[j])
            m->nonlinear[m->nonlinear_count++] = j;
    }
}

/* A phase is a parameter that is a term of an angle. */
static void find_phases(multistart *m, bool *is_term) {
    const fl_program *program = m->sample.program;
    for (size_t i = program->count; i-- > 0;) {
        const fl_instruction *step = &program->steps[i];
        m->is_periodic |= is_wave(step);
        if (is_wave(step) || (is_term[i] && fl_is_sum(step->op)))
            is_term[step->a] = is_term[step->b] = true;
        else if (is_term[i] && step->op == FL_OP_INPUT && step->input < m->size)
            m->is_phase[step->input] = true;
    }
}

static fitline_status prepare(fl_arena *arena, multistart *m, const fl_curve_rows *rows, bool is_thorough,
                              fitline_error *error) {
    const fl_program *program = rows->program;
    *m = (multistart){.sample = *rows,
                      .size = rows->size,
                      .is_linear = FL_NEW(arena, bool, rows->size),
                      .is_phase = FL_NEW(arena, bool, rows->size),
                      .nonlinear = FL_NEW(arena, size_t, rows->size),
                      .random = {.seed = 1, .purpose = FL_FOR_STARTS, .stream = is_thorough},
                      .point = fl_vector(arena, rows->size),
                      .inputs = fl_vector(arena, rows->size + rows->column_count),
                      .values = fl_vector(arena, 2 * program->count)};
    for (size_t i = 0; i < SHORTLIST; i++) {
        m->drawn.entries[i].point = fl_vector(arena, m->size);
        m->minima.entries[i].point = fl_vector(arena, m->size);
    }
    bool *is_seen = FL_NEW(arena, bool, m->size), *is_term = FL_NEW(arena, bool, program->count);
    FL_TRY(fl_arena_status(arena, error));
    sort_parameters(m, is_seen);
    find_phases(m, is_term);
    size_t counted = fl_min(m->nonlinear_count, MOST_COUNTED), effort = is_thorough ? THOROUGH_FACTOR : 1;
    size_t periodic = m->is_periodic ? PERIODIC_FACTOR : 1;
    m->draws = DRAWS * counted * periodic;
    m->patience = counted ? effort * (counted * counted + 2 * (periodic - 1)) : 0;
    size_t sampled = m->size + SAMPLE_ROWS * fl_max(counted, 1) * effort;
    FL_TRY(fl_curve_sample(arena, rows, sampled, &m->sample, error));
    FL_TRY(fl_draw_create(arena, &m->sample, m->is_linear, is_thorough, &m->draw, error));
    return fl_marquardt_create(arena, &m->sample, m->is_linear, &m->solver, error);
}

fitline_status fl_curve_find_start(fl_arena *arena, const fl_curve_rows *rows, bool is_thorough,
                                   double *start, fitline_error *error) {
    multistart m;
    FL_TRY(prepare(arena, &m, rows, is_thorough, error));
    fl_copy(m.point, start, m.size);
    if (!m.is_periodic || m.nonlinear_count == 0) /* a frequency on no scale of the data leads to aliases */
        FL_TRY(try_point(&m, m.point, REFINING_STEPS, &m.minima, error));
    FL_TRY(run_rounds(&m, error));
    return choose(arena, &m, rows, start, error);
}
