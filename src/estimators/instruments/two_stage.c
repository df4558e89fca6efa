/* The joint fit gives every column and response coordinates in one orthonormal basis. Both stages and their
 * tests are then projections of short vectors, in double-double, whatever was absorbed or weighted. */
#include "estimators/instruments/two_stage.h"

#include "base/unicode.h"
#include "base/vectors.h"
#include "inference/covariance.h"
#include "linalg/rank.h"
#include "platform/resources.h"

/* A vector of which the earlier ones leave less than this share depends on them. */
static const double DEPENDENT_SHARE = 8 * FL_INPUT_ROUNDING;

typedef struct {
    fl_arena scratch;
    fitline_model *model;
    fl_solution *solution;
    size_t width, count; /* the joint columns, and those of the second stage */
    size_t first_instrumented, end_instrumented;
    fl_dd *columns; /* the coordinates of each joint column */
    /* An orthonormal basis of the instruments, the excluded ones last. Each has its coordinates, and then the
     * combination of joint columns that it is. */
    fl_dd *basis;
    size_t rank, included;
    /* The same for the fitted columns that are kept: coordinates along that basis, then the combination. */
    fl_dd *fitted;
    size_t kept;
    fl_dd *controls; /* orthonormal: what the fitted columns add to the second stage's own */
    size_t control_count;
} stages;

static fl_dd *basis_at(const stages *s, size_t i) {
    return s->basis + i * 2 * s->width;
}

static fl_dd *fitted_at(const stages *s, size_t i) {
    return s->fitted + i * (s->rank + s->count);
}

/* vector += multiple * other */
static void add_multiple(fl_dd *vector, fl_dd multiple, const fl_dd *other, size_t count) {
    for (size_t i = 0; i < count && multiple.hi != 0; i++)
        vector[i] = fl_dd_add_product(vector[i], multiple, other[i]);
}

static double norm_of(const fl_dd *vector, size_t count) {
    double norm = 0;
    for (size_t i = 0; i < count; i++)
        norm = hypot(norm, vector[i].hi);
    return norm;
}

/* A dropped column has the coordinates of the combination that it equals. */
static void find_coordinates(const stages *s) {
    const fl_solution *solution = s->solution;
    for (size_t j = 0; j < s->width; j++) {
        fl_dd *vector = s->columns + j * s->width;
        fl_dd_array row = fl_dd_from(solution->inverse_factor, j * solution->stride);
        vector[j] = fl_dd_of(1);
        for (size_t k = 0; k < j && solution->is_dropped[j]; k++)
            vector[k] = fl_dd_negate(fl_dd_divide(fl_dd_get(row, k), fl_dd_get(row, j)));
        fl_to_coordinates(solution, vector);
    }
}

static void find_basis(stages *s) {
    for (size_t j = 0; j < s->width; j++) {
        if (j >= s->first_instrumented && j < s->end_instrumented)
            continue;
        fl_dd *vector = basis_at(s, s->rank);
        memcpy(vector, s->columns + j * s->width, s->width * sizeof *vector);
        memset(vector + s->width, 0, s->width * sizeof *vector);
        vector[s->width + j] = fl_dd_of(1);
        double share;
        fl_orthonormalize(s->basis, s->rank, s->width, 2 * s->width, &share);
        s->rank += share > DEPENDENT_SHARE;
        s->included = j < s->count ? s->rank : s->included;
    }
}

static void project(const stages *s, const fl_dd *vector, fl_dd *along) {
    for (size_t i = 0; i < s->rank; i++)
        along[i] = fl_exact_dot(basis_at(s, i), vector, s->width);
}

static size_t count_instrumented(const stages *s) {
    size_t count = 0;
    for (size_t j = s->first_instrumented; j < s->end_instrumented; j++)
        count += !s->solution->is_dropped[j];
    return count;
}

static fitline_status fit_columns(stages *s, fitline_error *error) {
    size_t needed = count_instrumented(s), excluded = s->rank - s->included;
    if (excluded < needed)
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "there are too few instruments: %zu for %zu instrumented term%s, not counting any that the "
            "other terms or absorbed factors explain",
            excluded, needed, needed == 1 ? "" : "s");
    for (size_t j = 0; j < s->count; j++) {
        if (s->solution->is_dropped[j])
            continue;
        fl_dd *vector = fitted_at(s, s->kept);
        project(s, s->columns + j * s->width, vector);
        vector[s->rank + j] = fl_dd_of(1);
        double share, norm = fl_orthonormalize(s->fitted, s->kept++, s->rank, s->rank + s->count, &share);
        if (!(norm * share > DEPENDENT_SHARE * norm_of(s->columns + j * s->width, s->width)))
            return fl_fail(
                error, FITLINE_BAD_DATA,
                "the instruments do not tell %s apart from the other terms, as they have no bearing "
                "of their own on an instrumented term",
                fl_show(s->solution->names[j]).text);
    }
    return FITLINE_OK;
}

/* The coordinates of the second stage's own columns fill the first places, so the rest is what is added. */
static void find_controls(stages *s, fl_dd *along) {
    size_t length = s->width - s->count;
    for (size_t j = s->first_instrumented; j < s->end_instrumented; j++) {
        fl_dd *vector = memset(s->controls + s->control_count * length, 0, length * sizeof *vector);
        project(s, s->columns + j * s->width, along);
        for (size_t i = 0; i < s->rank; i++)
            add_multiple(vector, along[i], basis_at(s, i) + s->count, length);
        double share, norm = fl_orthonormalize(s->controls, s->control_count, length, length, &share);
        s->control_count += norm * share > DEPENDENT_SHARE * norm_of(s->columns + j * s->width, s->width);
    }
}

/* Uses up the coordinates of the response. */
static void measure_controls(const stages *s, fl_dd *response, fl_response_fit *fit) {
    size_t length = s->width - s->count;
    fit->instrumented.control_norm = 0;
    for (const fl_dd *control = s->controls; control < s->controls + s->control_count * length;
         control += length) {
        fl_dd along = fl_exact_dot(control, response + s->count, length);
        fit->instrumented.control_norm = hypot(fit->instrumented.control_norm, along.hi);
        add_multiple(response + s->count, fl_dd_negate(along), control, length);
    }
    fit->instrumented.controlled_norm = hypot(fit->residual_norm, norm_of(response + s->count, length));
}

static fitline_status fit_response(stages *s, size_t r, fl_dd *along, fitline_error *error) {
    fl_response_fit *fit = &s->solution->responses[r];
    fl_dd *response = fl_coordinates_of_fit(&s->scratch, s->solution, r);
    fl_dd *residual = FL_NEW(&s->scratch, fl_dd, s->width), *estimates = FL_NEW(&s->scratch, fl_dd, s->width);
    FL_TRY(fl_arena_status(&s->scratch, error));
    size_t first = s->solution->has_intercept;
    fit->total_norm = hypot(fit->residual_norm, fit->explained_norm);
    fit->instrumented.within_norm = hypot(fit->residual_norm, norm_of(response + first, s->width - first));
    fit->explained_norm = 0;
    project(s, response, along);
    for (size_t i = 0; i < s->kept; i++) {
        fl_dd coordinate = fl_exact_dot(fitted_at(s, i), along, s->rank);
        add_multiple(estimates, coordinate, fitted_at(s, i) + s->rank, s->count);
        if (i > 0 || !first || s->solution->is_dropped[0])
            fit->explained_norm = hypot(fit->explained_norm, coordinate.hi);
    }
    memcpy(residual, response, s->width * sizeof *residual);
    for (size_t j = 0; j < s->width; j++) {
        fl_dd_set(fit->coefficients, j, estimates[j]);
        add_multiple(residual, fl_dd_negate(estimates[j]), s->columns + j * s->width, s->width);
    }
    measure_controls(s, response, fit);
    project(s, residual, along);
    fit->instrumented.projected_norm = norm_of(along, s->rank);
    double norm = hypot(fit->residual_norm, norm_of(residual, s->width));
    fit->residual_norm = norm > FL_ARITHMETIC_NOISE * fit->instrumented.within_norm ? norm : 0;
    return fl_check_coefficients(s->solution, r, error);
}

/* Sets a row of `rows` to the combination of joint columns that has these coordinates along the basis. */
static void restate(const stages *s, const fl_dd *along, fl_dd_array rows, size_t row) {
    fl_dd_array out = fl_dd_from(rows, row * (s->width + 1));
    for (size_t i = 0; i < s->rank; i++)
        for (size_t k = 0; k < s->width && along[i].hi != 0; k++)
            fl_dd_set(out, k, fl_dd_add_product(fl_dd_get(out, k), along[i], basis_at(s, i)[s->width + k]));
}

static void fit_first_stage(const stages *s, size_t j, fl_dd *along, fl_first_stage *stage) {
    size_t i = stage->count++;
    fl_dd *residual = s->columns + j * s->width;
    double norm = norm_of(residual, s->width);
    project(s, residual, along);
    restate(s, along, stage->coefficients, i);
    fl_dd_set(stage->coefficients, i * (s->width + 1) + j, fl_dd_of(-1));
    for (size_t k = 0; k < s->rank; k++)
        add_multiple(residual, fl_dd_negate(along[k]), basis_at(s, k), s->width);
    for (size_t k = 0; k < stage->excluded; k++)
        stage->coordinates[i * stage->excluded + k] = along[s->included + k].hi;
    double left = norm_of(residual, s->width);
    stage->residual_norms[i] = left > DEPENDENT_SHARE * norm ? left : 0;
    stage->tests[i] = (fitline_first_stage){.term = s->solution->names[j]};
}

/* Uses up the coordinates of the instrumented columns, and replaces the joint inverse factor. */
static fitline_status finish(stages *s, fl_dd *along, fitline_error *error) {
    fl_arena *arena = &s->model->arena;
    fl_solution *solution = s->solution;
    fl_first_stage *stage = &s->model->first_stage;
    fl_first_stage_init(arena, s->width, s->rank, s->rank - s->included, count_instrumented(s), stage);
    stage->controls = s->control_count;
    solution->whitening = fl_dd_array_create(arena, s->kept * (s->width + 1));
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < s->rank; i++)
        for (size_t k = 0; k < s->width; k++)
            fl_dd_set(stage->whitening, i * (s->width + 1) + k, basis_at(s, i)[s->width + k]);
    stage->count = 0;
    for (size_t j = 0, i = 0; j < s->count; j++) {
        if (solution->is_dropped[j])
            continue;
        if (j >= s->first_instrumented && j < s->end_instrumented)
            fit_first_stage(s, j, along, stage);
        for (size_t k = 0; k <= j; k++)
            fl_dd_set(solution->inverse_factor, j * solution->stride + k, fitted_at(s, i)[s->rank + k]);
        restate(s, fitted_at(s, i), solution->whitening, i);
        i++;
    }
    solution->column_count = s->count;
    solution->instrument_columns = s->width - s->count;
    solution->error_bounds = NULL;
    return FITLINE_OK;
}

static fitline_status solve(stages *s, const fl_schema *schema, fitline_error *error) {
    fl_design design;
    FL_TRY(fl_design_create(&s->scratch, schema, s->solution->coding, &design, error));
    size_t width = s->width = design.column_count;
    s->count = design.first_columns[schema->term_count - schema->instrument_count];
    s->first_instrumented = schema->has_intercept;
    s->end_instrumented = design.first_columns[schema->has_intercept + schema->instrumented_count];
    enum { SQUARES = 8 }; /* here and in the model */
    FL_TRY(fl_check_memory(SQUARES * (double)(width * width * sizeof(fl_dd)), "this model", error));
    s->columns = FL_NEW(&s->scratch, fl_dd, width * width);
    s->basis = FL_NEW(&s->scratch, fl_dd, 2 * width * width);
    s->fitted = FL_NEW(&s->scratch, fl_dd, 2 * width * s->count);
    s->controls = FL_NEW(&s->scratch, fl_dd, (s->end_instrumented + 1) * (width - s->count));
    fl_dd *along = FL_NEW(&s->scratch, fl_dd, width);
    FL_TRY(fl_arena_status(&s->scratch, error));
    find_coordinates(s);
    find_basis(s);
    FL_TRY(fit_columns(s, error));
    find_controls(s, along);
    for (size_t r = 0; r < s->solution->response_count; r++)
        FL_TRY(fit_response(s, r, along, error));
    return finish(s, along, error);
}

fitline_status fl_solve_two_stages(fitline_model *model, const fl_schema *schema, fitline_error *error) {
    stages s = {.model = model, .solution = &model->solution};
    fitline_status status = solve(&s, schema, error);
    fl_arena_free(&s.scratch);
    return status;
}
