/* Reads linear equations in the coefficients, and tests them jointly. */
#include <string.h>

#include "base/digits.h"
#include "base/unicode.h"
#include "inference/covariance.h"
#include "inference/distributions.h"
#include "inference/inference.h"

/* An equation of which the others leave less than this share repeats them. */
static const double REPEATED = 1e-20;

/* Each equation is a factor for each column and then a constant, which all sum to zero. */
typedef struct {
    const fitline_model *model;
    const char *at;
    fl_dd *equations;
    size_t count, width;
    fitline_error *error;
} reader;

static bool take(reader *r, char symbol) {
    r->at += strspn(r->at, " \t\n");
    if (*r->at != symbol)
        return false;
    r->at++;
    return true;
}

/* The length of the text that spells `name`, spaces and backquotes aside, or 0. */
static size_t spelt_length(const char *text, const char *name) {
    const char *at = text;
    for (; *name; name++) {
        if (*name == ' ' || *name == '`')
            continue;
        at += strspn(at, " `");
        if (*at++ != *name)
            return 0;
    }
    at += *at == '`';
    return strchr(" \t\n+-*/=,", *at) ? (size_t)(at - text) : 0;
}

/* Names hold operators and commas, as poly(x, 2)[1] does, so the longest that fits is taken. */
static size_t take_name(reader *r) {
    const fl_solution *solution = &r->model->solution;
    size_t best = FL_NONE, longest = 0;
    for (size_t k = fl_first_listed(r->model); k < solution->column_count; k++) {
        size_t length = spelt_length(r->at, solution->names[k]);
        if (length > longest || (length == longest && length == strlen(solution->names[k]) &&
                                 strncmp(r->at, solution->names[k], length) == 0)) {
            longest = length;
            best = k;
        }
    }
    r->at += longest;
    return best;
}

static fitline_status fail_unknown(const reader *r) {
    const fl_solution *solution = &r->model->solution;
    size_t length = strcspn(r->at, " +-*/=,"), first = fl_first_listed(r->model);
    if (length == 0)
        return fl_fail(r->error, FITLINE_BAD_CALL,
                       "the test lacks a coefficient or a number before '%s'; write it as in 'a = b, c = 0'",
                       fl_show(r->at).text);
    fl_shown word = fl_show_bytes(r->at, length);
    const char *nearest = fl_nearest_name(word.text, solution->names + first, solution->column_count - first);
    return fl_fail(r->error, FITLINE_BAD_DATA, "the test names '%s', which is not a coefficient; %s '%s'",
                   word.text, nearest ? "the nearest is" : "the last is",
                   fl_show(nearest ? nearest : solution->names[solution->column_count - 1]).text);
}

/* A product of numbers and at most one coefficient. */
static fitline_status read_product(reader *r, double sign, fl_dd *side) {
    size_t constant = r->width - 1, column = constant;
    fl_dd factor = fl_dd_of(sign);
    for (bool divides = false;;) {
        if (take(r, '-'))
            factor = fl_dd_negate(factor);
        r->at += strspn(r->at, " ");
        double number = 1;
        size_t length = strspn(r->at, "0123456789.") ? fl_read_number(r->at, strlen(r->at), &number) : 0;
        size_t named = take_name(r);
        if (named != FL_NONE && (column != constant || divides))
            return fl_fail(r->error, FITLINE_BAD_CALL, "the test must be linear in the coefficients");
        if (named == FL_NONE && length == 0)
            return fail_unknown(r);
        if (named != FL_NONE) {
            column = named;
        } else {
            r->at += length;
            factor =
                divides ? fl_dd_divide(factor, fl_dd_of(number)) : fl_dd_multiply(factor, fl_dd_of(number));
        }
        divides = take(r, '/');
        if (!divides && !take(r, '*') && (named != FL_NONE || strchr("+-=,", *r->at)))
            break;
    }
    side[column] = fl_dd_add(side[column], factor);
    return isfinite(side[column].hi)
               ? FITLINE_OK
               : fl_fail(r->error, FITLINE_BAD_CALL, "a number in the test is not finite");
}

static fitline_status read_side(reader *r, fl_dd *side) {
    take(r, '+');
    FL_TRY(read_product(r, 1, side));
    for (bool adds; (adds = take(r, '+')) || take(r, '-');)
        FL_TRY(read_product(r, adds ? 1 : -1, side));
    return FITLINE_OK;
}

/* `a = b = c` is two equations, and a lone `a` means a = 0. */
static fitline_status read_equations(reader *r) {
    do {
        size_t first = r->count;
        FL_TRY(read_side(r, r->equations + r->count * r->width));
        while (take(r, '=')) {
            take(r, '=');
            fl_dd *left = r->equations + r->count++ * r->width, *right = left + r->width;
            FL_TRY(read_side(r, right));
            for (size_t k = 0; k < r->width; k++)
                left[k] = fl_dd_subtract(left[k], right[k]);
        }
        r->count += r->count == first;
        memset(r->equations + r->count * r->width, 0, r->width * sizeof(fl_dd));
    } while (take(r, ','));
    if (*r->at)
        return fl_fail(r->error, FITLINE_BAD_CALL, "the test needs +, -, = or a comma before '%s'",
                       fl_show(r->at).text);
    return FITLINE_OK;
}

/* Turns the factors a into Ma, and the constant c into how far the estimates miss: a'b + c. */
static fitline_status whiten(const fl_solution *solution, size_t response, fl_dd *equation,
                             fitline_error *error) {
    size_t count = solution->column_count;
    for (size_t j = count; j-- > 0;) {
        if (solution->is_dropped[j] && equation[j].hi != 0)
            return fl_fail(error, FITLINE_BAD_DATA, "%s cannot be tested, as it was not estimated",
                           fl_show(solution->names[j]).text);
        equation[count] = fl_dd_add_product(equation[count], equation[j],
                                            fl_dd_get(solution->responses[response].coefficients, j));
        fl_dd sum = fl_dd_of(0);
        for (size_t k = 0; k <= j && !solution->is_dropped[j]; k++)
            sum = fl_dd_add_product(sum, equation[k],
                                    fl_dd_get(solution->inverse_factor, j * solution->stride + k));
        equation[j] = sum;
    }
    return FITLINE_OK;
}

static fitline_status find_statistic(fl_arena *scratch, const reader *r, size_t response,
                                     fitline_test *test) {
    const fitline_summary *summary = &r->model->summaries[response];
    size_t size = r->count, length = r->width - 1;
    double share;
    fl_orthonormalize(r->equations, size, length, r->width, &share);
    if (share < REPEATED)
        return fl_fail(r->error, FITLINE_BAD_DATA,
                       "the hypothesis cannot be tested, as an equation has no coefficient, or repeats or "
                       "contradicts the others");
    double *vectors = FL_NEW(scratch, double, size * r->width), *image = FL_NEW(scratch, double, length);
    double *covariance = FL_NEW(scratch, double, size *size), *distances = FL_NEW(scratch, double, size);
    FL_TRY(fl_arena_status(scratch, r->error));
    for (size_t i = 0; i < size * r->width; i++)
        vectors[i] = r->equations[i].hi;
    for (size_t i = 0; i < size; i++) {
        distances[i] = vectors[i * r->width + length] / summary->sigma;
        double spread = fl_spread(fl_meat_of(r->model, response), vectors + i * r->width, length, image);
        for (size_t k = 0; k < i; k++)
            covariance[i * size + k] = fl_dot(vectors + k * r->width, image, length);
        covariance[i * size + i] = spread * spread;
    }
    test->df = (int64_t)size;
    test->f_value = fl_wald_f(covariance, distances, size, summary);
    test->p_value = fl_f_upper_tail(test->f_value, (double)size, (double)summary->df_test);
    return FITLINE_OK;
}

fitline_status fl_test_hypothesis(fl_arena *scratch, fitline_model *model, size_t response,
                                  const char *hypothesis, fitline_error *error) {
    if (!fl_is_utf8(hypothesis, strlen(hypothesis)))
        return fl_fail(error, FITLINE_BAD_CALL, "the test is not UTF-8: %s", fl_show(hypothesis).text);
    size_t sides = 2;
    for (const char *at = hypothesis; *at; at++)
        sides += *at == '=' || *at == ',';
    reader r = {.model = model,
                .at = fl_normalize(&model->arena, hypothesis, FL_COMPOSED),
                .width = model->solution.column_count + 1,
                .error = error};
    r.equations = FL_NEW(scratch, fl_dd, sides * r.width);
    fitline_test *test = FL_NEW(&model->arena, fitline_test, 1);
    if (scratch->failed || model->arena.failed)
        return fl_no_memory(error);
    test->hypothesis = r.at;
    FL_TRY(read_equations(&r));
    for (size_t i = 0; i < r.count; i++)
        FL_TRY(whiten(&model->solution, response, r.equations + i * r.width, error));
    FL_TRY(find_statistic(scratch, &r, response, test));
    if (isnan(test->f_value))
        fl_warn(&model->warnings, "the test has no value, as the covariance of its equations is singular or "
                                  "unknown; there may be too few clusters or rows");
    model->summaries[response].test = test;
    return FITLINE_OK;
}
