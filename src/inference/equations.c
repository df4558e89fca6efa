/* Names of coefficients hold operators and commas, as poly(x, 2)[1] does. So each side of an equation is
 * first rewritten with a plain name for each coefficient, and then read as any expression is. */
#include "inference/equations.h"

#include <stdlib.h>
#include <string.h>

#include "base/digits.h"
#include "base/limits.h"
#include "base/unicode.h"
#include "base/vectors.h"
#include "expr/derivative.h"
#include "formula/term_names.h"
#include "inference/span.h"
#include "inference/terms.h"

static const char SPACES[] = " \t\n", WORD_ENDS[] = " \t\n+-*/^=,()";

typedef struct {
    fl_arena *arena;
    const fitline_model *model;
    const fl_response_fit *fit;
    const char *at;
    double *gradient, *zeros;
    fl_model_terms terms; /* listed when a side is first no coefficient */
    fl_equations *equations;
    size_t capacity; /* of their rows */
    bool *is_zeroed; /* by a term of many columns, which has no rows as yet */
    size_t zeroed_count;
    fitline_error *error;
} reader;

static bool take(reader *r, char symbol) {
    r->at += strspn(r->at, SPACES);
    if (*r->at != symbol)
        return false;
    r->at++;
    return true;
}

/* The length of the text that spells all of `name` and no more, or 0. */
static size_t spelt_length(const char *text, const char *name) {
    size_t length = fl_spelt_length(text, name);
    return text[length] != '(' && strchr(WORD_ENDS, text[length]) ? length : 0;
}

/* Takes the longest name that fits, and returns its column or FL_NONE. */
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

static fitline_status fail_unknown(const reader *r, size_t length) {
    const fl_solution *solution = &r->model->solution;
    size_t first = fl_first_listed(r->model);
    fl_shown word = fl_show_bytes(r->at, length);
    const char *nearest = fl_nearest_name(word.text, solution->names + first, solution->column_count - first);
    return fl_fail(r->error, FITLINE_BAD_DATA, "the test names '%s', which is not a coefficient; %s '%s'",
                   word.text, nearest ? "the nearest is" : "the last is",
                   fl_show(nearest ? nearest : solution->names[solution->column_count - 1]).text);
}

static fitline_status fail_unestimated(const reader *r, const char *name) {
    return fl_fail(r->error, FITLINE_BAD_DATA, "%s cannot be tested, as it was not estimated",
                   fl_show(name).text);
}

/* Copies a number, a function, `pi` or a symbol. A number before a coefficient multiplies it. */
static fitline_status copy_token(reader *r, fl_text *side, bool *is_number) {
    double number;
    size_t length = strspn(r->at, "0123456789.") ? fl_read_number(r->at, strlen(r->at), &number) : 0;
    *is_number = length > 0;
    if (length == 0)
        length = strcspn(r->at, WORD_ENDS);
    bool is_word = !*is_number && length > 0;
    if (is_word && r->at[length] != '(' && !(length == strlen("pi") && strncmp(r->at, "pi", length) == 0))
        return fail_unknown(r, length);
    length = fl_max(length, r->at[0] == '*' && r->at[1] == '*' ? 2 : 1);
    fl_text_format(side, "%.*s ", (int)length, r->at);
    r->at += length;
    return FITLINE_OK;
}

/* Up to the next = or comma outside brackets. Column k is written as bK. */
static fitline_status rewrite_side(reader *r, fl_text *side) {
    bool follows_number = false;
    for (int depth = 0;;) {
        r->at += strspn(r->at, SPACES);
        size_t column = take_name(r);
        if (column != FL_NONE) {
            fl_text_format(side, "%sb%zu ", follows_number ? "* " : "", column);
            follows_number = false;
        } else if (!*r->at || (depth == 0 && strchr("=,", *r->at))) {
            return FITLINE_OK;
        } else {
            depth += (*r->at == '(') - (*r->at == ')');
            FL_TRY(copy_token(r, side, &follows_number));
        }
    }
}

static fitline_status bind(void *context, const fl_node *node, const fl_node *other, fl_instruction *step,
                           fitline_error *error) {
    const fl_solution *solution = &((const reader *)context)->model->solution;
    (void)other, (void)error;
    if (node->kind != FL_NODE_NAME || node->text[0] != 'b')
        return FITLINE_OK;
    step->op = FL_OP_INPUT;
    step->input = strtoul(node->text + 1, NULL, 10);
    if (!fl_is_estimated(solution, ((const reader *)context)->fit, step->input))
        return fail_unestimated(context, solution->names[step->input]);
    return FITLINE_OK;
}

static fitline_status compile_side(reader *r, fl_program *program) {
    const char *start = r->at;
    fl_text side = {0};
    fitline_status status = rewrite_side(r, &side);
    const char *source = fl_text_finish(&side, r->arena);
    FL_TRY(status);
    FL_TRY(fl_arena_status(r->arena, r->error));
    if (!*source)
        return fl_fail(r->error, FITLINE_BAD_CALL,
                       "the test lacks a side of an equation; write it as in 'a = b'");
    fl_syntax syntax;
    status = fl_parse(r->arena, source, "test", &syntax, r->error);
    if (status == FITLINE_OK)
        status = fl_compile(r->arena, &syntax, syntax.root, &(fl_binder){.bind = bind, .context = r}, program,
                            r->error);
    if (status != FITLINE_BAD_CALL)
        return status;
    return fl_fail(r->error, FITLINE_BAD_CALL,
                   "'%s' in the test is not an expression of coefficients and numbers; write it as in "
                   "'a = b, 2 * c = 1'",
                   fl_show_bytes(start, (size_t)(r->at - start)).text);
}

/* A linear side is expanded about zero, so that all its cancelling is done in double-double. Any other is
 * expanded about the estimates' high words. */
static fitline_status read_side(reader *r, fl_dd *side) {
    size_t count = r->model->solution.column_count;
    fl_program program;
    FL_TRY(compile_side(r, &program));
    double *values = fl_vector(r->arena, program.count), *spare = fl_vector(r->arena, program.count);
    FL_TRY(fl_arena_status(r->arena, r->error));
    fl_program_values(&program, r->zeros, values);
    bool is_linear = fl_program_is_quadratic(&program, values, spare) && spare[program.count - 1] <= 1;
    const double *centre = is_linear ? r->zeros : r->fit->coefficients.hi;
    side[count] = fl_dd_of(fl_program_values(&program, centre, values));
    fl_clear(r->gradient, count);
    fl_program_differentiate(&program, values, spare, r->gradient);
    for (size_t k = 0; k < count; k++) {
        side[k] = fl_dd_of(r->gradient[k]);
        fl_dd step = fl_dd_subtract(fl_dd_get(r->fit->coefficients, k), fl_dd_of(centre[k]));
        side[count] = fl_dd_add_product(side[count], side[k], step);
    }
    if (isfinite(side[count].hi))
        return FITLINE_OK;
    return fl_fail(r->error, is_linear ? FITLINE_BAD_CALL : FITLINE_BAD_DATA,
                   "a value or a slope in the test is not finite");
}

/* Room for a row after the equations so far. */
static fitline_status add_row(reader *r, fl_dd **row) {
    fl_equations *e = r->equations;
    if (!FL_RESERVE(r->arena, e->rows, r->capacity, (e->count + 1) * e->width))
        return fl_no_memory(r->error);
    *row = memset(e->rows + e->count++ * e->width, 0, e->width * sizeof *e->rows);
    return FITLINE_OK;
}

static fitline_status add_coefficient(reader *r, size_t column) {
    fl_dd *row = NULL;
    FL_TRY(add_row(r, &row));
    row[column] = fl_dd_of(1);
    row[r->equations->width - 1] = fl_dd_get(r->fit->coefficients, column);
    return FITLINE_OK;
}

static fitline_status check_count(const reader *r, size_t more) {
    if (r->equations->count + more <= FL_MAX_EQUATIONS)
        return FITLINE_OK;
    return fl_fail(r->error, FITLINE_BAD_DATA,
                   "the test has more than the limit of %d equations; one of more may only set coefficients "
                   "to zero, as the name of a factor does",
                   FL_MAX_EQUATIONS);
}

/* The length of a side that is just this name, or 0. */
static size_t length_as_side(const reader *r, const char *name) {
    size_t length = spelt_length(r->at, name);
    return length && strchr("=,", r->at[length + strspn(r->at + length, SPACES)]) ? length : 0;
}

/* Takes a side that is the name of a term, and of no coefficient. Else *term is NULL. */
static fitline_status take_term(reader *r, const fl_term_span **term) {
    *term = NULL;
    const char *start = r->at += strspn(r->at, SPACES);
    bool is_coefficient = take_name(r) != FL_NONE;
    r->at = start;
    if (is_coefficient)
        return FITLINE_OK;
    if (!r->terms.design.schema)
        FL_TRY(fl_list_terms(r->arena, r->model, &r->terms, r->error));
    size_t length = 0;
    for (int is_bare = 0; is_bare <= 1; is_bare++)
        for (size_t t = 0; t < r->terms.count && !*term; t++) {
            const fl_term_span *span = &r->terms.spans[t];
            length = length_as_side(r, is_bare ? span->bare_label : span->label);
            *term = length ? span : NULL;
        }
    r->at += length;
    return FITLINE_OK;
}

/* Takes any "= 0", if the equation then ends. */
static bool take_end(reader *r) {
    const char *start = r->at;
    bool is_zero = !take(r, '=') || take(r, '0');
    r->at += strspn(r->at, SPACES);
    if (is_zero && (!*r->at || *r->at == ','))
        return true;
    r->at = start;
    return false;
}

/* A row for the side or, if it names a term, for each of its coefficients that was estimated. */
static fitline_status add_side(reader *r, bool is_first) {
    const fl_term_span *term;
    fl_dd *row = NULL;
    FL_TRY(take_term(r, &term));
    if (!term) {
        FL_TRY(add_row(r, &row));
        return read_side(r, row);
    }
    if (term->df == 0)
        return fail_unestimated(r, term->label);
    bool is_zeroed = is_first && term->df >= FL_MANY_COLUMNS && take_end(r);
    FL_TRY(check_count(r, is_zeroed ? 0 : (size_t)term->df));
    for (size_t k = term->first; k < term->end; k++) {
        if (r->fit->is_infinite && r->fit->is_infinite[k])
            return fail_unestimated(r, r->model->solution.names[k]);
        if (r->model->solution.is_dropped[k])
            continue;
        if (!is_zeroed || r->is_zeroed[k])
            FL_TRY(add_coefficient(r, k));
        r->zeroed_count += is_zeroed && !r->is_zeroed[k];
        r->is_zeroed[k] |= is_zeroed;
    }
    return FITLINE_OK;
}

/* The coefficient that an equation sets to zero, or FL_NONE if it says something else. */
static size_t zeroed_by(const reader *r, const fl_dd *row) {
    size_t count = r->equations->width - 1, column = FL_NONE, used = 0;
    for (size_t k = 0; k < count; k++) {
        used += row[k].hi != 0;
        column = row[k].hi != 0 ? k : column;
    }
    bool is_zero = used == 1 && row[column].hi == 1 && row[count].hi == r->fit->coefficients.hi[column];
    return is_zero && !r->is_zeroed[column] ? column : FL_NONE;
}

/* Marks the coefficients of the last rows too. Unless that leaves none, those that are marked get rows. */
static fitline_status finish_zeroed(reader *r) {
    fl_equations *e = r->equations;
    for (size_t k; e->count > 0 && (k = zeroed_by(r, e->rows + (e->count - 1) * e->width)) != FL_NONE;
         e->count--) {
        r->is_zeroed[k] = true;
        r->zeroed_count++;
    }
    if (e->count == 0 && 2 * r->zeroed_count > fl_count_kept_in_border(&r->model->solution)) {
        *e = (fl_equations){.count = r->zeroed_count, .is_zeroed = r->is_zeroed};
        return FITLINE_OK;
    }
    FL_TRY(check_count(r, r->zeroed_count));
    for (size_t k = 0; k + 1 < e->width; k++)
        if (r->is_zeroed[k])
            FL_TRY(add_coefficient(r, k));
    return FITLINE_OK;
}

/* `a = b = c` is two equations, and a lone `a` means a = 0. */
static fitline_status read_chain(reader *r) {
    fl_equations *e = r->equations;
    size_t first = e->count;
    FL_TRY(add_side(r, true));
    bool is_lone = true;
    while (take(r, '=')) {
        take(r, '=');
        FL_TRY(add_side(r, false));
        is_lone = false;
    }
    if (is_lone)
        return FITLINE_OK;
    e->count--;
    for (size_t at = first * e->width; at < e->count * e->width; at++)
        e->rows[at] = fl_dd_subtract(e->rows[at], e->rows[at + e->width]);
    return FITLINE_OK;
}

fitline_status fl_read_equations(fl_arena *arena, const fitline_model *model, size_t response,
                                 const char *hypothesis, fl_equations *equations, fitline_error *error) {
    size_t count = model->solution.column_count;
    *equations = (fl_equations){.width = count + 1};
    reader r = {.arena = arena,
                .model = model,
                .fit = &model->solution.responses[response],
                .at = hypothesis,
                .gradient = fl_vector(arena, count),
                .zeros = fl_vector(arena, count),
                .equations = equations,
                .is_zeroed = FL_NEW(arena, bool, count),
                .error = error};
    FL_TRY(fl_arena_status(arena, error));
    do
        FL_TRY(read_chain(&r));
    while (take(&r, ','));
    return r.zeroed_count > 0 ? finish_zeroed(&r) : FITLINE_OK;
}
