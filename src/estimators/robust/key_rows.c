/* The vertex of a problem with levels. There the fit passes through a key row of each level, which settles
 * that level's term. Taking the key rows from the others leaves a problem with no levels, for the ordinary
 * walk. A key whose dual is then out of bounds is exchanged, until none is (Dantzig and Van Slyke's device
 * for generalised upper bounds). */
#include "base/random.h"
#include "estimators/robust/robust.h"

enum { MOST_ROUNDS = 500 };
/* The responses are perturbed, by more than the walk's own ties are, so that every round goes downhill. */
static const double JITTER = 1e-10, DUAL_ROUNDING = 1e-9;

typedef struct {
    const fl_engine *engine;
    const fl_absolute_problem *whole;
    fl_absolute_problem reduced;
    size_t terms, levels;
    const double *entries, *row_levels;
    double *responses;
    size_t *starts, *members; /* the rows of each level */
    size_t *keys;
    fl_crossing *crossings;
} search;

static void list_members(const search *s) {
    size_t count = s->whole->rows.rows;
    /* A counting sort: each start, kept one place on, advances to become the next level's. */
    for (size_t i = 0; i < count; i++)
        s->starts[(size_t)s->row_levels[i] + 2] += s->entries[i] != 0;
    for (size_t level = 0; level < s->levels; level++)
        s->starts[level + 2] += s->starts[level + 1];
    for (size_t i = 0; i < count; i++)
        if (s->entries[i] != 0)
            s->members[s->starts[(size_t)s->row_levels[i] + 1]++] = i;
}

/* The value of its level's term at which the fit passes through a row. */
static double term_through(const search *s, size_t row) {
    double left = s->responses[row];
    for (size_t j = 0; j < s->terms; j++)
        left -= fl_matrix_column(&s->whole->rows, j)[row] * s->reduced.point[j];
    return left / s->entries[row];
}

/* With the other terms as they are, the best is a weighted quantile. False if the error falls without end. */
static bool choose_key(const search *s, size_t level) {
    size_t count = s->starts[level + 1] - s->starts[level];
    double total = 0, slope = s->whole->linear_term[s->terms + level];
    for (size_t i = 0; i < count; i++) {
        size_t row = s->members[s->starts[level] + i];
        s->crossings[i] = (fl_crossing){term_through(s, row), 2 * s->entries[row], row};
        total += s->entries[row];
    }
    if (count == 0 || fabs(slope) > total * (1 + DUAL_ROUNDING))
        return false;
    s->keys[level] = s->crossings[fl_select_crossing(s->crossings, count, total - slope)].row;
    return true;
}

static void subtract_keys(const search *s) {
    const fl_matrix *rows = &s->whole->rows;
    fl_copy(s->reduced.linear_term, s->whole->linear_term, s->terms);
    for (size_t j = 0; j <= s->terms; j++) {
        const double *column = j < s->terms ? fl_matrix_column(rows, j) : s->responses;
        double *out = fl_matrix_column(&s->reduced.rows, j);
        for (size_t i = 0; i < rows->rows; i++) {
            size_t key = s->keys[(size_t)s->row_levels[i]];
            out[i] = column[i] - s->entries[i] / s->entries[key] * column[key];
        }
        for (size_t level = 0; level < s->levels && j < s->terms; level++)
            s->reduced.linear_term[j] -=
                s->whole->linear_term[s->terms + level] * column[s->keys[level]] / s->entries[s->keys[level]];
    }
}

static fitline_status walk(const search *s, bool *is_solved, fitline_error *error) {
    fl_arena arena = {0};
    subtract_keys(s);
    fitline_status status = fl_walk_to_vertex(&arena, s->engine, &s->reduced, is_solved, error);
    fl_arena_free(&arena);
    return status;
}

static bool is_key_in_bounds(const search *s, size_t level) {
    double balance = s->whole->linear_term[s->terms + level], total = 0;
    for (size_t i = s->starts[level]; i < s->starts[level + 1]; i++) {
        size_t row = s->members[i];
        balance -= row == s->keys[level] ? 0 : s->entries[row] * s->reduced.duals[row];
        total += s->entries[row];
    }
    return fabs(balance) <= s->entries[s->keys[level]] + DUAL_ROUNDING * total;
}

/* If the fit passes through another of the level's rows, the two must part, which only the walk can do. */
static bool exchange_key(const search *s, size_t level) {
    for (size_t j = 0; j < s->terms; j++) {
        size_t row = (size_t)s->reduced.basis[j];
        if (s->entries[row] != 0 && (size_t)s->row_levels[row] == level) {
            s->keys[level] = row;
            return true;
        }
    }
    return choose_key(s, level);
}

static fitline_status find_keys(const search *s, bool *is_solved, fitline_error *error) {
    *is_solved = true;
    for (size_t level = 0; level < s->levels && *is_solved; level++)
        *is_solved = choose_key(s, level);
    size_t exchanged = s->whole->is_at_minimum ? 0 : s->levels;
    for (int round = 0; round < MOST_ROUNDS && *is_solved && exchanged > 0; round++) {
        FL_TRY(walk(s, is_solved, error));
        exchanged = 0;
        for (size_t level = 0; level < s->levels && *is_solved; level++)
            if (!is_key_in_bounds(s, level)) {
                *is_solved = exchange_key(s, level);
                exchanged++;
            }
    }
    *is_solved &= exchanged == 0;
    return FITLINE_OK;
}

/* In proportion to each residual and to a typical one. */
static void perturb(const search *s) {
    const fl_matrix *rows = &s->whole->rows;
    double *residuals = s->reduced.duals, typical = 0;
    fl_find_matrix_residuals(rows, s->whole->point, residuals);
    for (size_t i = 0; i < rows->rows; i++)
        typical += fabs(residuals[i]) / (double)rows->rows;
    fl_random random = {.purpose = FL_FOR_SHUFFLES};
    for (size_t i = 0; i < rows->rows; i++)
        s->responses[i] += JITTER * (fabs(residuals[i]) + typical) * fl_random_signed(&random);
}

fitline_status fl_walk_with_levels(fl_arena *arena, const fl_engine *engine,
                                   const fl_absolute_problem *problem, bool *is_solved,
                                   fitline_error *error) {
    const fl_matrix *rows = &problem->rows;
    size_t count = rows->rows, terms = rows->columns - 1;
    search s = {.engine = engine,
                .whole = problem,
                .reduced = {.linear_term = fl_vector(arena, terms),
                            .point = fl_duplicate(arena, problem->point, terms),
                            .duals = fl_vector(arena, count),
                            .basis = FL_NEW(arena, int64_t, terms),
                            .is_at_minimum = problem->is_at_minimum},
                .terms = terms,
                .levels = rows->levels,
                .entries = fl_matrix_level_entries(rows),
                .row_levels = fl_matrix_levels(rows),
                .responses = fl_duplicate(arena, fl_matrix_column(rows, terms), count),
                .starts = FL_NEW(arena, size_t, rows->levels + 2),
                .members = FL_NEW(arena, size_t, count),
                .keys = FL_NEW(arena, size_t, rows->levels),
                .crossings = FL_NEW(arena, fl_crossing, count)};
    FL_TRY(fl_matrix_create(arena, count, terms + 1, &s.reduced.rows, error));
    list_members(&s);
    if (!problem->is_at_minimum)
        perturb(&s);
    FL_TRY(find_keys(&s, is_solved, error));
    fl_copy(s.responses, fl_matrix_column(rows, terms), count);
    if (*is_solved)
        FL_TRY(walk(&s, is_solved, error));
    for (size_t j = 0; j < terms + s.levels && *is_solved; j++)
        problem->point[j] = j < terms ? s.reduced.point[j] : term_through(&s, s.keys[j - terms]);
    return FITLINE_OK;
}
