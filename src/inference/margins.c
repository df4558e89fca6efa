/* With a mean m(e) of the linear predictor e = x'b, a prediction has the gradient m'x. A slope by a number is
 * m'd'b, where d is the derivative of the design row, and has the gradient m'd + m''(d'b)x. The probability
 * of a class depends on the predictors of all the classes, and has such a gradient for each. */
#include "inference/margins.h"

#include "base/vectors.h"
#include "inference/row_slopes.h"
#include "kernels/dense_kernels.h"
#include "model/generalized.h"

/* The slopes of a curve are exact, and their gradients are central differences over this share of a standard
 * error, or of the parameter if that is more. */
static const double SHARE_OF_ERROR = 1e-4, SHARE_OF_PARAMETER = 1e-8;

/* The predictions of a block, in double-double, and their first derivatives by each predictor. */
typedef struct {
    fl_dd_array means;
    double *rates;
    double *curvatures; /* under a link: the second derivatives */
    double *chances;    /* of each class of a multinomial */
} predictions;

typedef struct {
    size_t stride; /* between the columns of predictors or classes */
    fl_slope_space *slopes;
    predictions actual, supposed;
    double *predictor_slopes, *mean_slopes, *factors, *point;
} space;

/* One block, and where the sums of the margin in hand go. */
typedef struct {
    const fl_row_pass *pass;
    const fl_fitted_rows *rows;
    space *space;
    const fl_solution *solution;
    double *sums;
} visit;

static predictions create_predictions(fl_arena *arena, const fl_solution *solution, size_t stride) {
    predictions p = {.means = fl_dd_array_create(arena, stride),
                     .rates = fl_vector(arena, fl_joint_responses(solution) * stride)};
    if (fl_is_multinomial(solution->family))
        p.chances = fl_vector(arena, fl_predictor_count(solution) * stride);
    else if (solution->family)
        p.curvatures = fl_vector(arena, stride);
    if (p.rates)
        fl_fill(p.rates, 1, stride);
    return p;
}

static void *create_space(const fl_row_pass *pass, fl_arena *arena, size_t stride) {
    const fl_solution *solution = &pass->source.model->solution;
    space *s = FL_NEW(arena, space, 1);
    if (s)
        *s = (space){.stride = stride,
                     .slopes = fl_slope_space_create(arena, &pass->reading.schema, stride),
                     .actual = create_predictions(arena, solution, stride),
                     .supposed = create_predictions(arena, solution, stride),
                     .predictor_slopes = fl_vector(arena, fl_joint_responses(solution) * stride),
                     .mean_slopes = fl_vector(arena, stride),
                     .factors = fl_vector(arena, stride),
                     .point = fl_vector(arena, pass->reading.schema.spec.parameter_count)};
    return s;
}

/* The probability p_k has the rate p_k ([k = l] - p_l) by the predictor of class l. */
static void predict_class(const visit *v, const predictions *p) {
    size_t count = v->rows->count, stride = v->space->stride, own = v->pass->source.response + 1;
    size_t classes = fl_predictor_count(v->solution);
    fl_find_predictors(v->pass->source.model, v->rows->reader, v->rows->design, NULL, p->chances, stride,
                       p->means.hi);
    v->pass->kernels->family->softmax(
        &(fl_class_rows){count, classes, stride, p->chances, .response = p->means.lo});
    fl_copy(p->means.hi, p->chances + own * stride, count);
    for (size_t k = 1; k < classes; k++)
        for (size_t row = 0; row < count; row++)
            p->rates[(k - 1) * stride + row] = p->means.hi[row] * ((k == own) - p->chances[k * stride + row]);
}

static void apply_link(const visit *v, const predictions *p) {
    size_t count = v->rows->count;
    double *predictors = p->means.lo;
    fl_copy(predictors, p->means.hi, count);
    v->pass->kernels->family->inverse_link(v->solution->link, predictors, count, p->means.hi, p->rates);
    for (size_t row = 0; row < count; row++)
        p->curvatures[row] =
            p->rates[row] * fl_link_bend(v->solution->link, predictors[row], p->means.hi[row]);
    fl_clear(p->means.lo, count);
}

static void predict(const visit *v, const predictions *p) {
    if (p->chances) {
        predict_class(v, p);
        return;
    }
    const fl_row_source *source = &v->pass->source;
    size_t offset = v->pass->reading.schema.offset, count = v->rows->count;
    fl_dd_array fitted = fl_model_fitted(source->model, source->response, v->rows->reader, v->rows->design);
    fl_copy(p->means.hi, fitted.hi, count);
    fl_copy(p->means.lo, fitted.lo, count);
    for (size_t row = 0; offset != FL_NONE && row < count; row++)
        fl_dd_set(p->means, row,
                  fl_dd_add(fl_dd_get(fitted, row), fl_dd_of(v->rows->rows->variables[offset][row])));
    if (v->solution->family)
        apply_link(v, p);
}

/* Adds to a predictor's gradient an entry of the design times each row's factor. */
static void add_entry(const visit *v, size_t predictor, const fl_entry *entry, const double *factors) {
    double *gradient = v->sums + fl_gradient_start(v->solution, predictor);
    if (!entry->columns) {
        gradient[entry->column] += v->pass->kernels->dense->dot(entry->values.hi, factors, v->rows->count);
        return;
    }
    for (size_t row = 0; row < v->rows->count; row++)
        gradient[entry->columns[row]] += entry->values.hi[row] * factors[row];
}

static void add_design(const visit *v, size_t predictor, const double *factors) {
    for (size_t i = 0; i < v->rows->design->entry_count; i++)
        add_entry(v, predictor, &v->rows->design->entries[i], factors);
}

/* `subtracted` may be NULL. */
static void add_means(const visit *v, const predictions *p, const predictions *subtracted) {
    double sum = 0;
    for (size_t row = 0; row < v->rows->count; row++)
        sum += subtracted ? (p->means.hi[row] - subtracted->means.hi[row]) +
                                (p->means.lo[row] - subtracted->means.lo[row])
                          : p->means.hi[row];
    v->sums[FL_VALUE_SLOT] += sum;
    for (size_t k = 0; k < fl_joint_responses(v->solution); k++)
        add_design(v, k, p->rates + k * v->space->stride);
}

/* `entry` is a derivative by a variable, whose own slopes are `inner`. */
static void add_entry_slopes(const visit *v, const fl_entry *entry, const double *inner) {
    space *s = v->space;
    const fl_response_fit *fit = v->solution->responses + (s->actual.chances ? 0 : v->pass->source.response);
    for (size_t k = 0; k < fl_joint_responses(v->solution); k++) {
        const double *coefficients = fit[k].coefficients.hi;
        double *slopes = s->predictor_slopes + k * s->stride;
        v->pass->kernels->dense->multiply(inner, s->actual.rates + k * s->stride, v->rows->padded,
                                          s->factors);
        add_entry(v, k, entry, s->factors);
        for (size_t row = 0; row < v->rows->count; row++)
            slopes[row] += inner[row] * entry->values.hi[row] *
                           coefficients[entry->columns ? entry->columns[row] : entry->column];
    }
}

/* Follows the regressor through one part of one term. */
static void add_part_slopes(const visit *v, const fl_regressor *by, fl_term_place at) {
    const fl_design *design = &v->pass->reading.design;
    const fl_term *term = &design->schema->terms[at.term];
    const double *inner = NULL;
    for (size_t i = 0, variable = FL_NONE; i < fl_count_entries(design, term); i++) {
        if (!inner || variable != fl_entry_variable(design, term, i, at.place)) { /* a spline has several */
            variable = fl_entry_variable(design, term, i, at.place);
            inner = fl_variable_slopes(v->space->slopes, v->rows->rows, variable, by);
        }
        add_entry_slopes(v, fl_differentiate_entry(v->rows->reader, at.term, i, at.place), inner);
    }
}

/* With the predictors' slopes s and their mean S under the probabilities, p_k has the slope p_k (s_k - S).
 * Its derivative by the predictor of class l is rate_l (s_k - S) - p_k p_l (s_l - S). */
static void add_class_curvatures(const visit *v) {
    space *s = v->space;
    const double *chances = s->actual.chances + s->stride, *slopes = s->predictor_slopes;
    size_t count = v->rows->count, own = v->pass->source.response * s->stride;
    fl_clear(s->mean_slopes, count);
    for (size_t k = 0, at = 0; k < v->solution->response_count; k++, at += s->stride)
        for (size_t row = 0; row < count; row++)
            s->mean_slopes[row] += chances[at + row] * slopes[at + row];
    for (size_t k = 0, at = 0; k < v->solution->response_count; k++, at += s->stride) {
        for (size_t row = 0; row < count; row++)
            s->factors[row] =
                s->actual.rates[at + row] * (slopes[own + row] - s->mean_slopes[row]) -
                chances[own + row] * chances[at + row] * (slopes[at + row] - s->mean_slopes[row]);
        add_design(v, k, s->factors);
    }
}

static void add_slopes(const visit *v, const fl_regressor *by) {
    const fl_schema *schema = &v->pass->reading.schema;
    const fl_dense_kernels *dense = v->pass->kernels->dense;
    space *s = v->space;
    size_t count = v->rows->count, size = fl_joint_responses(v->solution) * s->stride;
    fl_clear(s->predictor_slopes, size);
    if (schema->offset != FL_NONE && fl_reads_regressor(&schema->variables[schema->offset].program, by))
        fl_copy(s->predictor_slopes, fl_variable_slopes(s->slopes, v->rows->rows, schema->offset, by), count);
    for (size_t i = 0; i < by->place_count; i++)
        add_part_slopes(v, by, by->places[i]);
    for (size_t at = 0; at < size; at += s->stride)
        v->sums[FL_VALUE_SLOT] += dense->dot(s->predictor_slopes + at, s->actual.rates + at, count);
    if (s->actual.chances)
        add_class_curvatures(v);
    if (!s->actual.curvatures)
        return;
    dense->multiply(s->predictor_slopes, s->actual.curvatures, v->rows->padded, s->factors);
    add_design(v, 0, s->factors);
}

static void add_curve_slopes(const visit *v, const fl_regressor *by) {
    const fitline_summary *summary = &v->pass->source.model->summaries[v->pass->source.response];
    const double *estimates = v->solution->responses[v->pass->source.response].coefficients.hi;
    size_t count = v->solution->column_count;
    space *s = v->space;
    fl_move_curve_columns(s->slopes, v->rows->design, by);
    fl_copy(s->point, estimates, count);
    v->sums[FL_VALUE_SLOT] += fl_sum_curve_slopes(s->slopes, s->point);
    for (size_t j = 0; j < count; j++) {
        double step = fmax(SHARE_OF_ERROR * summary->coefficients[j].std_error,
                           SHARE_OF_PARAMETER * fabs(estimates[j]));
        double high = s->point[j] = estimates[j] + step, rise = fl_sum_curve_slopes(s->slopes, s->point);
        double low = s->point[j] = estimates[j] - step;
        rise -= fl_sum_curve_slopes(s->slopes, s->point);
        v->sums[FL_MARGIN_SLOTS + j] += step > 0 ? rise / (high - low) : 0;
        s->point[j] = estimates[j];
    }
}

/* Where the model has no value, as for a level that no row has, the margin has none. */
static fitline_status add_supposed(const visit *v, const fl_supposition *supposed) {
    fitline_error reason;
    fitline_status status = fl_suppose_design_rows(v->rows->reader, supposed, &reason);
    if (status == FITLINE_OK) {
        predict(v, &v->space->supposed);
        add_means(v, &v->space->supposed, &v->space->actual);
    } else {
        v->sums[FL_VALUE_SLOT] = NAN;
    }
    return status == FITLINE_BAD_DATA ? FITLINE_OK : status;
}

static void visit_block(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const fl_margins *margins = pass->context;
    visit v = {pass, rows, rows->space, &pass->source.model->solution, partial->sums};
    double *rows_so_far = &v.sums[FL_ROWS_SLOT];
    if (margins->samples && *rows_so_far > 0)
        return;
    *rows_so_far += (double)rows->count;
    predict(&v, &v.space->actual);
    add_means(&v, &v.space->actual, NULL);
    fitline_status status = FITLINE_OK;
    for (size_t i = 1; i < margins->count && status == FITLINE_OK; i++) {
        const fl_margin *margin = &margins->margins[i], *last = margin - 1;
        const fl_design_rows *restored;
        v.sums += fl_margin_width(margins);
        if (last->regressor && !last->is_slope && (margin->is_slope || margin->regressor != last->regressor))
            status = fl_read_design_rows(rows->reader, rows->rows->block, &restored, &(fitline_error){0});
        if (status == FITLINE_OK && !margin->is_slope)
            status = add_supposed(&v, &margin->supposed);
        else if (status == FITLINE_OK)
            (rows->design->curve ? add_curve_slopes : add_slopes)(&v, margin->regressor);
    }
    partial->records.failed |= status != FITLINE_OK; /* the block was read once, so only memory can fail */
}

static fitline_status add_margin(fl_margins *margins, fl_margin margin, fitline_error *error) {
    if (FL_RESERVE(margins->arena, margins->margins, margins->capacity, margins->count + 1))
        margins->margins[margins->count++] = margin;
    return fl_arena_status(margins->arena, error);
}

fitline_status fl_margins_open(fl_margins *margins, fl_arena *arena, fl_row_source source,
                               fitline_error *error) {
    *margins = (fl_margins){
        .arena = arena,
        .pass = {.source = source, .context = margins, .create_space = create_space, .visit = visit_block}};
    FL_TRY(fl_row_pass_open(arena, &margins->pass, error));
    FL_TRY(fl_list_regressors(arena, &margins->pass.reading.design, &margins->regressors, error));
    return add_margin(margins, (fl_margin){0}, error);
}

fitline_status fl_add_slope(fl_margins *margins, const fl_regressor *number, fitline_error *error) {
    return add_margin(margins, (fl_margin){.regressor = number, .is_slope = true}, error);
}

fitline_status fl_add_mean_at(fl_margins *margins, const fl_regressor *number, double value,
                              fitline_error *error) {
    fl_margin margin = {.regressor = number, .supposed = fl_suppose_number(margins->arena, number, value)};
    return add_margin(margins, margin, error);
}

fitline_status fl_add_mean_of_level(fl_margins *margins, const fl_regressor *factor, size_t place,
                                    fitline_error *error) {
    fl_margin margin = {.regressor = factor, .place = place};
    FL_TRY(fl_suppose_level(margins->arena, &margins->pass.reading.design, factor, place, &margin.supposed,
                            error));
    return add_margin(margins, margin, error);
}

fitline_status fl_margins_find(fl_margins *margins, fitline_error *error) {
    margins->pass.sum_count = margins->count * fl_margin_width(margins);
    return fl_row_pass_read(margins->arena, &margins->pass, error);
}
