#include "output/closed_form.h"

#include <inttypes.h>

#include "base/unicode.h"
#include "output/table.h"

enum { MOST_TERMS = 12, DIGITS = 7 };
static const double ROUNDING = 1e-14; /* a sum this small beside its parts is what rounding leaves of zero */

/* Each column of the design, and then the response, in an orthonormal basis whose vectors come one from each
 * column in turn. Every sum of products follows from these; the first vector carries the means. */
typedef struct {
    fl_text *out;
    const fitline_model *model;
    const fl_response_fit *fit;
    size_t count;
    double columns[MOST_TERMS + 1][MOST_TERMS];
} working;

#define SHOWN(value) (fl_show_number(value, DIGITS).text)

/* Row j of the inverse factor combines the columns up to j into basis vector j, or into zero. */
static void find_columns(working *w) {
    const fl_solution *solution = &w->model->solution;
    fl_dd columns[MOST_TERMS][MOST_TERMS] = {{{0}}};
    for (size_t i = 0; i < w->count; i++) {
        fl_dd response = {0};
        for (size_t j = i; j < w->count; j++) {
            fl_dd_array row = fl_dd_from(solution->inverse_factor, j * solution->stride);
            fl_dd rest = fl_dd_of(i == j && !solution->is_dropped[j]);
            for (size_t k = i; k < j; k++)
                rest = fl_dd_subtract(rest, fl_dd_multiply(fl_dd_get(row, k), columns[k][i]));
            columns[j][i] = fl_dd_divide(rest, fl_dd_get(row, j));
            w->columns[j][i] = columns[j][i].hi;
            response = fl_dd_add_product(response, columns[j][i], fl_dd_get(w->fit->coefficients, j));
        }
        w->columns[w->count][i] = response.hi;
    }
}

/* The part of the sum of products of two columns that basis vectors `first` to `end` carry. */
static double product(const working *w, size_t a, size_t b, size_t first, size_t end) {
    double sum = 0, size_a = 0, size_b = 0;
    for (size_t i = first; i < w->count; i++) {
        sum += i < end ? w->columns[a][i] * w->columns[b][i] : 0;
        size_a = hypot(size_a, w->columns[a][i]);
        size_b = hypot(size_b, w->columns[b][i]);
    }
    return fabs(sum) > ROUNDING * size_a * size_b ? sum : 0;
}

static double sum_of(const working *w, size_t column) {
    return product(w, 0, column, 0, 1);
}

static double mean_of(const working *w, size_t column) {
    return sum_of(w, column) / sum_of(w, 0);
}

static const char *name_of(const working *w, size_t column) {
    return column < w->count ? w->model->solution.names[column] : w->fit->label;
}

static void add_sums(const working *w) {
    fl_table table = fl_table_with_headings((const char *[]){"", "sum", "mean"}, 3);
    for (size_t j = 1; j <= w->count; j++) {
        fl_table_add_text(&table, name_of(w, j));
        fl_table_add_number(&table, sum_of(w, j), DIGITS);
        fl_table_add_number(&table, mean_of(w, j), DIGITS);
    }
    fl_text_format(w->out, "\nSums and means of the %" PRId64 " rows", w->model->solution.rows);
    if (w->model->spec.weights)
        fl_text_format(w->out, ", whose weights add up to %s", SHOWN(sum_of(w, 0)));
    fl_text_add(w->out, ":\n\n");
    fl_table_finish(&table, fl_table_write_text, w->out);
}

static void add_centred_sums(const working *w) {
    fl_table table = {.columns = w->count + 1, .has_heading = true};
    for (size_t j = 0; j <= w->count; j++)
        fl_table_add_text(&table, j ? name_of(w, j) : "");
    for (size_t i = 1; i < w->count; i++) {
        fl_table_add_text(&table, name_of(w, i));
        for (size_t j = 1; j <= w->count; j++)
            fl_table_add_number(&table, product(w, i, j, 1, w->count), DIGITS);
    }
    fl_text_add(w->out, "\nSums of products, after each column's mean is taken from it:\n\n");
    fl_table_finish(&table, fl_table_write_text, w->out);
}

static void add_line_formulas(const working *w) {
    const double *b = w->fit->coefficients.hi;
    fl_text_format(w->out,
                   "\nWith one predictor x, and the response y, that is enough:\n\n"
                   "  slope = Sxy / Sxx = %s / %s = %s\n"
                   "  intercept = mean(y) - slope * mean(x) = %s - %s * %s = %s\n",
                   SHOWN(product(w, 1, 2, 1, 2)), SHOWN(product(w, 1, 1, 1, 2)), SHOWN(b[1]),
                   SHOWN(mean_of(w, 2)), SHOWN(b[1]), SHOWN(mean_of(w, 1)), SHOWN(b[0]));
}

/* Equation i, once the coefficients before `first` have been eliminated from it. */
static void add_equation(const working *w, size_t i, size_t first) {
    fl_text_add(w->out, " ");
    for (size_t j = first; j < w->count; j++) {
        double factor = product(w, i, j, first, i + 1);
        const char *sign = factor < 0 ? "- " : j > first ? "+ " : "";
        fl_text_format(w->out, " %s%s b%zu", sign, SHOWN(fabs(factor)), j);
    }
    fl_text_format(w->out, " = %s\n", SHOWN(product(w, i, w->count, first, i + 1)));
}

static void add_solution(const working *w) {
    fl_text_add(w->out, "\nSolving from the last equation up:\n\n");
    for (size_t j = w->count; j-- > 0;) {
        bool is_dropped = w->model->solution.is_dropped[j];
        fl_text_format(w->out, "  b%zu = %s, for %s%s\n", j, SHOWN(w->fit->coefficients.hi[j]),
                       fl_show(name_of(w, j)).text, is_dropped ? ", which the equations leave open" : "");
    }
}

static void add_response(working *w) {
    find_columns(w);
    bool has_intercept = w->model->solution.has_intercept;
    fl_text_format(w->out, "The closed form for %s, worked out\n", fl_show(w->fit->label).text);
    if (has_intercept)
        add_sums(w);
    if (has_intercept && w->count > 1)
        add_centred_sums(w);
    if (has_intercept && w->count == 2 && !w->model->solution.is_dropped[1])
        add_line_formulas(w);
    fl_text_format(w->out,
                   "\nThe gradient of the squared error is 0 where %s. These are the normal equations:\n\n",
                   w->model->spec.weights ? "X'WX b = X'Wy" : "X'X b = X'y");
    for (size_t i = 0; i < w->count; i++)
        add_equation(w, i, 0);
    if (w->count > 1)
        fl_text_add(w->out, "\nTaking multiples of each equation from those below it:\n\n");
    for (size_t i = 0; i < w->count && w->count > 1; i++)
        add_equation(w, i, i);
    add_solution(w);
}

void fl_add_closed_form(fl_text *out, const fitline_model *model) {
    const fl_solution *solution = &model->solution;
    if (solution->column_count > MOST_TERMS) {
        fl_text_format(out, "The %zu normal equations are too many to write out; the limit is %d.\n",
                       solution->column_count, MOST_TERMS);
        return;
    }
    for (size_t r = 0; r < solution->response_count; r++) {
        fl_text_add(out, r ? "\n" : "");
        add_response(&(working){
            .out = out, .model = model, .fit = &solution->responses[r], .count = solution->column_count});
    }
}
