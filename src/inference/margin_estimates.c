/* From the sums of margins to estimates, with errors by the delta method. */
#include "inference/covariance.h"
#include "inference/margins.h"
#include "inference/summarize.h"

/* What is left of a dependency's terms, beyond which a margin breaks it. */
static const double DEPENDENCY_NOISE = 1e-8;

/* One of a margin's sums, over the number of rows. */
static fl_dd average(const fl_margins *margins, size_t index, size_t slot) {
    const fl_dd *totals = margins->pass.totals;
    return fl_dd_divide(totals[index * fl_margin_width(margins) + slot], totals[FL_ROWS_SLOT]);
}

/* Whether the gradient keeps each dependency for which a column was dropped. */
static bool is_estimable(const fitline_model *model, const fl_dd *gradient) {
    const fl_solution *solution = &model->solution;
    for (size_t j = fl_first_listed(model); j < solution->column_count; j++) {
        if (!solution->is_dropped[j])
            continue;
        double sum = 0, size = 0;
        for (size_t k = 0; k < fl_factor_row_length(solution, j); k++) {
            double term = gradient[k].hi * fl_factor_entry(solution, j, k).hi;
            sum += term;
            size += fabs(term);
        }
        if (fabs(sum) > solution->slack[j] + DEPENDENCY_NOISE * size)
            return false;
    }
    return true;
}

/* Whether a vector's entries in the block are all in one level, which it gives. */
static bool lies_in_one_level(const fl_solution *solution, const double *vector, fl_column_list *level) {
    *level = (fl_column_list){0};
    for (size_t j = 0; j < solution->column_count; j++) {
        if (vector[j] == 0 || !fl_is_in_block(solution->layout, j))
            continue;
        if (level->count > 0 && fl_is_off_block(solution->layout, j, level->columns[0]))
            return false;
        *level = fl_level_of(solution->layout, j);
    }
    return solution->layout != NULL;
}

static void apply_delta_method(fl_arena *scratch, const fl_margins *margins, fl_dd *sums,
                               fitline_coefficient *out) {
    const fitline_model *model = margins->pass.source.model;
    const fl_solution *solution = &model->solution;
    const fl_response_fit *fit = &solution->responses[margins->pass.source.response];
    size_t count = solution->column_count, size = fl_joint_columns(solution);
    double *whitened = fl_vector(scratch, size);
    for (size_t k = 0; k < fl_joint_responses(solution); k++) {
        fl_dd *gradient = sums + fl_gradient_start(solution, k);
        if (scratch->failed || !is_estimable(model, gradient)) {
            out->estimate = NAN;
            return;
        }
        fl_whiten(solution, gradient);
        for (size_t j = 0; j < count; j++)
            whitened[k * count + j] = gradient[j].hi;
    }
    const fl_meat *meat = fl_is_multinomial(solution->family) ? &solution->class_meat : &fit->meat;
    fl_column_list level;
    if (lies_in_one_level(solution, whitened, &level)) {
        out->std_error = fit->error_scale *
                         fl_level_meat_norm(margins->pass.kernels, solution->layout, meat, level, whitened);
        return;
    }
    fl_dd_array image = fl_dd_array_create(scratch, fl_round_up(size, FL_MAX_LANES));
    if (!scratch->failed)
        out->std_error = fit->error_scale * fl_meat_norm(margins->pass.kernels, meat, whitened, size, image);
}

bool fl_margins_are_linear(const fl_margins *margins) {
    const fl_schema *schema = &margins->pass.reading.schema;
    for (size_t i = 0; i < margins->regressors.count && schema->offset != FL_NONE; i++)
        if (fl_reads_regressor(&schema->variables[schema->offset].program, &margins->regressors.items[i]))
            return false;
    return !margins->pass.source.model->solution.family && schema->spec.parameter_count == 0;
}

/* The number of a term's parts that are the factor, and the place of the last. */
static size_t find_factor(const fl_schema *schema, const fl_term *term, size_t factor, size_t *place) {
    size_t count = 0;
    for (size_t i = 0; i < term->count; i++)
        if (fl_term_part(schema, term, i)->kind == FL_CONTRASTS &&
            fl_term_part(schema, term, i)->index == factor) {
            *place = i;
            count++;
        }
    return count;
}

bool fl_levels_are_alike(const fl_margins *margins, const fl_regressor *factor) {
    const fl_schema *schema = &margins->pass.reading.schema;
    bool are_alike = fl_margins_are_linear(margins);
    for (size_t v = 0; v < schema->variable_count; v++)
        are_alike &= !fl_reads_regressor(&schema->variables[v].program, factor);
    for (size_t f = 0; f < schema->factor_count; f++) {
        are_alike &= f == factor->factor || !fl_reads_regressor(&schema->factors[f].program, factor);
        for (size_t i = 0; i < factor->input_count; i++)
            are_alike &= f == factor->factor || schema->factors[f].text_input != factor->inputs[i];
    }
    for (size_t t = 0, place; t < schema->term_count; t++) {
        size_t count = find_factor(schema, &schema->terms[t], factor->factor, &place);
        are_alike &= count == 0 ||
                     (count == 1 && margins->pass.reading.design.baselines[schema->terms[t].parts[place]] ==
                                        factor->baseline);
    }
    return are_alike;
}

/* Moves a gradient from the columns of a margin's level to those of another. Neither is the baseline. */
static void move_level(const fl_design *design, const fl_margin *from, size_t to, fl_dd *gradient) {
    uint32_t baseline = (uint32_t)from->regressor->baseline;
    for (size_t t = 0, place; t < design->schema->term_count; t++) {
        const fl_term *term = &design->schema->terms[t];
        if (find_factor(design->schema, term, from->regressor->factor, &place) == 0)
            continue;
        size_t step = 1, skipped = !(term->every_level >> place & 1);
        for (size_t i = 0; i < place; i++)
            step *= fl_design_width(design, term, i);
        for (size_t first = design->first_columns[t]; first < design->first_columns[t + 1];
             first += step * fl_design_width(design, term, place)) {
            fl_dd *source =
                gradient + first + step * (fl_rank_of_level((uint32_t)from->place, baseline) - skipped);
            memcpy(gradient + first + step * (fl_rank_of_level((uint32_t)to, baseline) - skipped), source,
                   step * sizeof *source);
            memset(source, 0, step * sizeof *source);
        }
    }
}

static double multiply_out(const fl_margins *margins, const fl_dd *gradient) {
    const fl_solution *solution = &margins->pass.source.model->solution;
    fl_dd_array coefficients = solution->responses[margins->pass.source.response].coefficients;
    fl_dd sum = fl_dd_of(0);
    for (size_t j = 0; j < solution->column_count; j++)
        if (gradient[j].hi != 0)
            sum = fl_dd_add_product(sum, gradient[j], fl_dd_get(coefficients, j));
    return sum.hi;
}

static void subtract_margins(const fl_margins *margins, size_t index, size_t subtracted, fl_dd *difference) {
    size_t width = fl_margin_width(margins);
    const fl_dd *totals = margins->pass.totals, *own = totals + index * width;
    for (size_t slot = 0; slot < width; slot++) {
        fl_dd other = subtracted == FL_NONE ? fl_dd_of(0) : totals[subtracted * width + slot];
        if (own[slot].hi != other.hi || own[slot].lo != other.lo)
            difference[slot] = fl_dd_divide(fl_dd_subtract(own[slot], other), totals[FL_ROWS_SLOT]);
    }
}

fitline_status fl_estimate_margin(const fl_margins *margins, size_t index, size_t subtracted,
                                  fitline_coefficient *out, fitline_error *error) {
    return fl_estimate_other_level(margins, index, subtracted, margins->margins[index].place, out, error);
}

fitline_status fl_estimate_other_level(const fl_margins *margins, size_t index, size_t subtracted,
                                       size_t place, fitline_coefficient *out, fitline_error *error) {
    const fitline_model *model = margins->pass.source.model;
    fl_arena scratch = {0};
    fl_dd *difference = FL_NEW(&scratch, fl_dd, fl_margin_width(margins));
    FL_TRY(fl_arena_status(&scratch, error));
    subtract_margins(margins, index, subtracted, difference);
    if (place != margins->margins[index].place)
        move_level(&margins->pass.reading.design, &margins->margins[index], place,
                   difference + FL_MARGIN_SLOTS);
    *out = (fitline_coefficient){.estimate = difference[FL_VALUE_SLOT].hi, .std_error = NAN};
    if (margins->multiplies_out && isfinite(out->estimate))
        out->estimate = multiply_out(margins, difference + FL_MARGIN_SLOTS);
    bool is_mean = index > 0 && !margins->margins[index].is_slope;
    if (is_mean && subtracted == FL_NONE)
        out->estimate += average(margins, 0, FL_VALUE_SLOT).hi;
    if (is_mean && subtracted == 0)
        out->estimate = average(margins, index, FL_VALUE_SLOT).hi;
    if (model->solution.inverse_factor.hi)
        apply_delta_method(&scratch, margins, difference, out);
    bool has_value = isfinite(out->estimate);
    *out = fl_test_estimate(model, margins->pass.source.response, NULL, has_value ? out->estimate : NAN,
                            has_value ? fl_finite_or_nan(out->std_error) : NAN);
    fitline_status status = fl_arena_status(&scratch, error);
    fl_arena_free(&scratch);
    return status;
}
