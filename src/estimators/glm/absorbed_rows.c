/* The work on rows of a generalised linear model with absorbed factors. */
#include <float.h>

#include "absorb/records.h"
#include "base/vectors.h"
#include "estimators/glm/absorbed.h"
#include "estimators/glm/likelihood/block.h"

/* As in R, a start is this far from a count of 0. It is nearer among fractions, such as flows of trade, since
 * a step lowers a predictor that is far too high by only 1. */
static const double COUNT_SHIFT = 0.1, FRACTION_SHIFT = 0.01;

typedef struct {
    fl_design_reader *reader; /* only of a survey */
    fl_outcomes outcomes;
    double *predictors, *scores, *information, *moves, *weights, *low_words;
} row_space;

static void *create_space(const void *context, fl_arena *arena, size_t block_rows) {
    (void)context;
    row_space *s = FL_NEW(arena, row_space, 1);
    if (!s)
        return NULL;
    s->outcomes = fl_outcomes_create(arena, block_rows);
    double **arrays[] = {&s->predictors, &s->scores, &s->information, &s->moves, &s->weights, &s->low_words};
    for (size_t i = 0; i < FL_COUNT(arrays); i++)
        *arrays[i] = fl_vector(arena, block_rows + FL_MAX_LANES);
    return s;
}

static uint8_t marks_of(const fl_absorbed_glm *fit, double response) {
    if (fit->link >= FL_IDENTITY) /* no predictor is infinite */
        return 0;
    bool has_upper_end = fit->link < FL_LOG;
    return (uint8_t)((response == 0) * FL_AT_LOWER_END | ((response == 1) & has_upper_end) * FL_AT_UPPER_END |
                     ((response > 0) & (response < 1)) * FL_BELOW_ONE);
}

/* Of a response that is not a factor. It is NaN for a row of no trials. */
static double response_in(const fl_absorbed_glm *fit, const fl_rows *rows, size_t row) {
    const fl_schema *schema = fit->absorber->reading.schema;
    double value = rows->variables[schema->responses->variable][row];
    return schema->failures == FL_NONE ? value : value / (value + rows->variables[schema->failures][row]);
}

/* Which class is the success is not yet known, so a survey marks those later. */
static fitline_status mark_ends(const void *context, void *scratch, const fl_rows *rows, uint8_t *marks,
                                fitline_error *error) {
    const fl_absorbed_glm *fit = context;
    (void)scratch, (void)error;
    memset(marks, 0, rows->count);
    for (size_t row = 0; fit->absorber->reading.schema->class_part == FL_NONE && row < rows->count; row++) {
        double response = response_in(fit, rows, row);
        marks[row] = isnan(response) ? FL_LEFT_OUT : marks_of(fit, response);
    }
    return FITLINE_OK;
}

fl_row_marker fl_marker_of_ends(const fl_absorbed_glm *fit) {
    return (fl_row_marker){.context = fit, .mark = mark_ends};
}

/* The link by Newton's method, as that of a probit is only near. */
double fl_singleton_predictor(const void *context, const fl_rows *rows, size_t row) {
    enum { REFINEMENTS = 4 };
    const fl_absorbed_glm *fit = context;
    double response = response_in(fit, rows, row), predictor = fl_link_of(fit->link, response);
    for (int i = 0; i < REFINEMENTS && fit->link == FL_PROBIT; i++) {
        double mean[FL_MAX_LANES], slope[FL_MAX_LANES];
        fit->absorber->reading.kernels->family->inverse_link(fit->link, &predictor, 1, mean, slope);
        predictor += (response - mean[0]) / slope[0];
    }
    size_t offset = fit->absorber->reading.schema->offset;
    return isfinite(predictor) ? predictor - (offset == FL_NONE ? 0 : rows->variables[offset][row]) : 0;
}

static void combine(const fl_absorbed_glm *fit, const fl_design_rows *rows, const fl_absorbed_point *point,
                    const double *start, const row_space *s, double *out) {
    fit->absorber->reading.kernels->combine(&(fl_combination){.entries = rows->entries,
                                                              .entry_count = rows->entry_count,
                                                              .rows = rows->rows->count,
                                                              .coefficients = point->coefficients,
                                                              .start = start,
                                                              .centres = point->negated_effects,
                                                              .levels = rows->absorbed,
                                                              .factor_count = rows->absorbed_count,
                                                              .level_stride = rows->absorbed_stride,
                                                              .is_exact = true,
                                                              .out = {out, s->low_words}});
}

/* Gives no weight to the rows that are separated, or whose levels went with them. */
static fitline_status read_outcomes(const fl_absorbed_glm *fit, const fl_design_rows *rows, row_space *s,
                                    fitline_error *error) {
    FL_TRY(fl_read_outcomes(fit->family, &fit->absorber->design_reading, rows, &s->outcomes, error));
    if (!fit->separator.coefficients.hi)
        return FITLINE_OK;
    const bool *is_omitted = fit->absorber->graph->is_omitted;
    combine(fit, rows, &fit->separator, NULL, s, s->moves);
    for (size_t row = 0; row < rows->rows->count; row++) {
        bool is_out = fabs(s->moves[row]) > FL_SEPARATED_MARGIN;
        for (size_t f = 0; is_omitted && f < rows->absorbed_count; f++)
            is_out |= is_omitted[fl_absorbed_levels(rows, f)[row]];
        s->weights[row] = is_out ? 0 : s->outcomes.weights ? s->outcomes.weights[row] : 1;
    }
    s->outcomes.weights = s->weights;
    return FITLINE_OK;
}

static void guess_predictors(const fl_absorbed_glm *fit, size_t count, const row_space *s) {
    double shift = fit->has_fractions ? FRACTION_SHIFT : COUNT_SHIFT;
    for (size_t row = 0; row < count; row++) {
        double response = s->outcomes.response[row];
        double mean = fit->family->distribution == FL_BINOMIAL  ? (response + 0.5) / 2
                      : fit->family->distribution == FL_POISSON ? response + shift
                                                                : response;
        s->predictors[row] = fl_link_of(fit->link, mean);
    }
}

static double evaluate(const fl_absorbed_glm *fit, fl_link link, size_t count, const row_space *s,
                       double *information) {
    return fit->absorber->reading.kernels->family->evaluate(
        &(fl_family_rows){.distribution = fit->family->distribution,
                          .link = link,
                          .count = count,
                          .predictor = s->predictors,
                          .response = s->outcomes.response,
                          .weights = s->outcomes.weights,
                          .score = s->scores,
                          .information = information});
}

static fitline_status compute(const void *context, void *scratch, const fl_design_rows *rows,
                              fl_working_values *out, fitline_error *error) {
    const fl_absorbed_glm *fit = context;
    row_space *s = scratch;
    size_t count = rows->rows->count;
    FL_TRY(read_outcomes(fit, rows, s, error));
    if (fit->is_starting)
        guess_predictors(fit, count, s);
    else
        combine(fit, rows, &fit->trial, s->outcomes.offset, s, s->predictors);
    out->objective = evaluate(fit, fit->link, count, s, out->weights);
    for (size_t row = 0; row < count; row++)
        out->response[row] = s->predictors[row] + s->scores[row] / fl_larger(out->weights[row], DBL_MIN);
    if (s->outcomes.offset)
        fl_add_scaled(out->response, out->response, -1, s->outcomes.offset, count);
    bool is_in_range =
        isfinite(out->objective) && isfinite(fit->absorber->reading.kernels->largest(out->response, count));
    if (!is_in_range) { /* the trial will be refused, so any rows serve */
        out->objective = INFINITY;
        fl_clear(out->response, count);
        fl_clear(out->weights, count);
    }
    for (size_t row = 0; s->outcomes.weights && row < count; row++)
        if (s->outcomes.weights[row] == 0) {
            out->weights[row] = FL_WEIGHT_OF_NO_CELL;
            out->response[row] = 0;
        }
    return FITLINE_OK;
}

fl_design_reweighting fl_working_rows_of(const fl_absorbed_glm *fit) {
    return (fl_design_reweighting){fit, create_space, compute};
}

/* A block's record has the totals, each row's move, and each row's marks. */
typedef struct {
    fl_absorbed_glm *fit;
    const fl_absorbed_point *direction;
    size_t cell;
} survey;

static void *create_survey_space(void *context, fl_arena *arena, size_t block_rows) {
    row_space *s = create_space(NULL, arena, block_rows);
    if (s)
        s->reader =
            fl_design_reader_create(arena, &((survey *)context)->fit->absorber->design_reading, block_rows);
    return s;
}

static double saturated(const fl_absorbed_glm *fit, const fl_outcomes *outcomes, size_t row, double weight) {
    double y = outcomes->response[row];
    if (fit->family->distribution == FL_GAMMA)
        return -weight * log(y);
    if (fit->family->distribution == FL_POISSON)
        return -weight * fl_factorial_rest(fit->factorial_rests, y);
    return fl_saturated_binomial(fit->factorial_rests, y, weight,
                                 outcomes->trials ? outcomes->trials[row] : weight);
}

/* Every family's canonical link has a mean in range at a predictor of 1. */
static void add_totals(const fl_absorbed_glm *fit, const fl_design_rows *rows, const row_space *s,
                       double *totals) {
    size_t count = rows->rows->count;
    combine(fit, rows, &fit->point, s->outcomes.offset, s, s->predictors);
    evaluate(fit, fit->link, count, s, s->information);
    fit->absorber->reading.kernels->family->inverse_link(fit->link, s->predictors, count, s->moves, NULL);
    double sums[FL_ABSORBED_SUMS] = {0}; /* apart from the rows, so that they can stay in registers */
    for (size_t row = 0; row < count; row++) {
        double weight = s->outcomes.weights ? s->outcomes.weights[row] : 1, y = s->outcomes.response[row];
        if (weight == 0)
            continue;
        sums[FL_OF_WEIGHTS] += weight;
        sums[FL_OF_RESPONSES] += weight * y;
        sums[FL_OF_PEARSON] += s->scores[row] / fl_larger(s->information[row], DBL_MIN) * s->scores[row];
        sums[FL_OF_SQUARES] += weight * (y - s->moves[row]) * (y - s->moves[row]);
    }
    for (size_t row = 0; row < count; row++) {
        double weight = s->outcomes.weights ? s->outcomes.weights[row] : 1;
        sums[FL_OF_SATURATED] += weight == 0 ? 0 : saturated(fit, &s->outcomes, row, weight);
    }
    fl_copy(totals, sums, FL_ABSORBED_SUMS);
    fl_fill(s->predictors, 1, count);
    totals[FL_OF_NULL] = evaluate(fit, fit->family->link, count, s, s->information);
}

static fitline_status add(void *context, void *scratch, void *part, const fl_block *block,
                          fitline_error *error) {
    const survey *v = context;
    row_space *s = scratch;
    const fl_design_rows *rows;
    FL_TRY(fl_read_design_rows(s->reader, block, &rows, error));
    FL_TRY(read_outcomes(v->fit, rows, s, error));
    size_t count = rows->rows->count;
    double *totals = fl_add_block_record(part, count, (FL_ABSORBED_SUMS + count) * sizeof(double) + count);
    if (!totals)
        return fl_no_memory(error);
    fl_clear(totals, FL_ABSORBED_SUMS);
    if (!v->direction) {
        add_totals(v->fit, rows, s, totals);
        return FITLINE_OK;
    }
    combine(v->fit, rows, v->direction, NULL, s, s->moves);
    fl_copy(totals + FL_ABSORBED_SUMS, s->moves, count);
    uint8_t *marks = (uint8_t *)(totals + FL_ABSORBED_SUMS + count);
    for (size_t row = 0; row < count; row++)
        marks[row] = marks_of(v->fit, s->outcomes.response[row]);
    return FITLINE_OK;
}

static bool is_read(const fl_absorbed_glm *fit, size_t cell) {
    const fl_level_graph *graph = fit->absorber->graph;
    for (size_t f = 0; fit->is_unread && f < graph->factor_count; f++)
        if (fit->is_unread[graph->factors[f].first + graph->cells.levels[cell * graph->factor_count + f]])
            return false;
    return true;
}

static fitline_status commit(void *context, void *part, fitline_error *error) {
    survey *v = context;
    fl_absorbed_glm *fit = v->fit;
    const fl_cell_list *cells = &fit->absorber->graph->cells;
    for (fl_block_record *record = NULL; (record = fl_next_block_record(part, record));) {
        const double *totals = (const void *)record->bytes, *moves = totals + FL_ABSORBED_SUMS;
        const uint8_t *marks = (const uint8_t *)(moves + record->rows);
        for (size_t i = 0; i < FL_ABSORBED_SUMS; i++)
            fit->totals[i] = fl_dd_add(fit->totals[i], fl_dd_of(totals[i]));
        for (size_t row = 0; v->direction && row < record->rows; row++, v->cell++) {
            while (v->cell < cells->count && !is_read(fit, v->cell))
                v->cell++;
            if (v->cell == cells->count)
                return fl_fail_rows_changed(error);
            fit->moves[v->cell] = moves[row];
            cells->marks[v->cell] |= marks[row];
        }
    }
    return FITLINE_OK;
}

fitline_status fl_survey_cells(fl_absorbed_glm *fit, const fl_absorbed_point *direction,
                               fitline_error *error) {
    fl_absorber *a = fit->absorber;
    if (direction && !fit->moves && !(fit->moves = fl_vector(&fit->arena, a->graph->cells.count)))
        return fl_no_memory(error);
    memset(fit->totals, 0, sizeof fit->totals);
    fl_pass pass = fl_reading_pass(&a->reading, a->sums.run);
    pass.consumer = (fl_consumer){.context = &(survey){fit, direction, 0},
                                  .create_scratch = create_survey_space,
                                  .create_part = fl_create_block_records,
                                  .reset = fl_reset_block_records,
                                  .add = add,
                                  .commit = commit};
    return a->sums.data->pass(a->sums.data, &pass, error);
}
