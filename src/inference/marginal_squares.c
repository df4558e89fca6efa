/* Setting some combinations l of the coefficients to zero raises the sum of squares by that of the fit's
 * coordinates along the vectors Ml. Type 2 first sets to zero the terms that contain the one tested. Where
 * columns were dropped, only combinations that the data determines are restrictions at all. */
#include "inference/marginal_squares.h"

#include "base/limits.h"
#include "base/unicode.h"
#include "inference/covariance.h"
#include "inference/span.h"
#include "platform/progress.h"
#include "platform/resources.h"

/* A restriction that touches a dependency by less than this share does so by rounding. */
static const double DEPENDENCY_NOISE = 1e-9;

/* Each restriction is its vector Ml, in which the places of dropped columns say how it touches them. */
typedef struct {
    const fl_marginal_squares *squares;
    const fl_solution *solution;
    size_t width;
    fl_dd *next;   /* the one being added */
    fl_dd *kept;   /* orthonormal */
    fl_dd *pivots; /* for each dropped column that has one, a restriction that it leaves undetermined */
    size_t *pivot_columns;
    size_t kept_count, pivot_count;
    double *dependency_sizes;
} restrictions;

/* A dependency's largest term, with each column measured by what earlier ones leave of it. */
static void measure_dependencies(const restrictions *r) {
    for (size_t j = fl_first_listed(r->squares->model); j < r->width; j++)
        for (size_t k = 0; k < fl_factor_row_length(r->solution, j) && r->solution->is_dropped[j]; k++)
            if (!r->solution->is_dropped[k])
                r->dependency_sizes[j] =
                    fmax(r->dependency_sizes[j],
                         fabs(fl_factor_entry(r->solution, j, k).hi / fl_factor_entry(r->solution, k, k).hi));
}

static void add_coefficient(const restrictions *r, size_t column, double weight) {
    const fl_solution *solution = r->solution;
    for (size_t j = solution->layout ? 0 : column; j < r->width && weight != 0; j++) {
        fl_dd entry = fl_factor_entry(solution, j, column);
        bool is_noise = solution->is_dropped[j] && !solution->is_dropped[column] &&
                        fabs(entry.hi / fl_factor_entry(solution, column, column).hi) <=
                            DEPENDENCY_NOISE * r->dependency_sizes[j];
        if (!is_noise && (j == column || !solution->is_dropped[column]))
            r->next[j] = fl_dd_add_product(r->next[j], fl_dd_of(weight), entry);
    }
}

/* Gaussian elimination, which leaves an exact zero wherever a dependency cancels. */
static void eliminate_pivots(const restrictions *r) {
    for (size_t i = 0; i < r->pivot_count; i++) {
        const fl_dd *pivot = r->pivots + i * r->width;
        size_t column = r->pivot_columns[i];
        fl_dd multiple = fl_dd_negate(fl_dd_divide(r->next[column], pivot[column]));
        for (size_t j = 0; j < r->width && multiple.hi != 0; j++) {
            fl_dd left = fl_dd_add_product(r->next[j], multiple, pivot[j]);
            bool cancels =
                r->solution->is_dropped[j] && fabs(left.hi) <= DEPENDENCY_NOISE * fabs(r->next[j].hi);
            r->next[j] = cancels ? fl_dd_of(0) : left;
        }
    }
}

static fitline_status finish_restriction(restrictions *r, fitline_error *error) {
    eliminate_pivots(r);
    size_t touched = r->width;
    for (size_t j = 0; j < r->width; j++)
        touched = r->solution->is_dropped[j] && r->next[j].hi != 0 ? j : touched;
    if (touched < r->width) {
        memcpy(r->pivots + r->pivot_count * r->width, r->next, r->width * sizeof *r->next);
        r->pivot_columns[r->pivot_count++] = touched;
    } else {
        double share;
        memcpy(r->kept + r->kept_count * r->width, r->next, r->width * sizeof *r->next);
        fl_orthonormalize(r->kept, r->kept_count++, r->width, r->width, &share);
    }
    memset(r->next, 0, r->width * sizeof *r->next);
    return fl_check_cancelled(r->squares->run, error);
}

/* The place of a part within a term, or FL_NONE. */
static size_t place_in(const fl_term *term, uint32_t part) {
    for (size_t place = 0; place < term->count; place++)
        if (term->parts[place] == part)
            return place;
    return FL_NONE;
}

bool fl_term_contains(const fl_term *outer, const fl_term *inner) {
    for (size_t place = 0; place < inner->count; place++)
        if (place_in(outer, inner->parts[place]) == FL_NONE)
            return false;
    return outer->count > inner->count;
}

/* A difference between levels, or a slope, is zero in a term that lacks that part. */
static bool bears_on(const fl_schema *schema, const fl_term *outer, const fl_term *own) {
    for (size_t place = 0; place < own->count; place++)
        if (place_in(outer, own->parts[place]) == FL_NONE &&
            !(fl_term_part(schema, own, place)->kind == FL_CONTRASTS && own->every_level >> place & 1))
            return false;
    for (size_t place = 0; place < outer->count; place++) /* another number is taken at zero */
        if (place_in(own, outer->parts[place]) == FL_NONE &&
            fl_term_part(schema, outer, place)->kind != FL_CONTRASTS)
            return false;
    return outer != own;
}

/* A coefficient under sum-to-zero coding is a contrast of the fitted means: between levels of its own
 * factors, averaged over the levels of any other, and with any other number at zero. This is its weight on a
 * column of another term that bears on it. */
static double weight_in_contrast(const fl_design *design, const fl_term *own, const size_t *own_choices,
                                 const fl_term *outer, size_t column) {
    size_t choices[FL_MAX_INTERACTION];
    fl_design_choices(design, outer, column, choices);
    double weight = 1;
    for (size_t place = 0; place < outer->count; place++) {
        const fl_part *part = fl_term_part(design->schema, outer, place);
        size_t own_place = place_in(own, outer->parts[place]);
        bool is_factor = part->kind == FL_CONTRASTS;
        if (own_place == FL_NONE) {
            weight /= (double)design->coding.levels[part->index].count;
            continue;
        }
        bool is_difference = is_factor && !(own->every_level >> own_place & 1);
        weight *= (choices[place] == own_choices[own_place]) -
                  (is_difference && choices[place] == design->baselines[outer->parts[place]]);
    }
    return weight;
}

static void add_other_terms(const restrictions *r, const fl_term_span *own, size_t column) {
    const fl_model_terms *terms = r->squares->terms;
    size_t choices[FL_MAX_INTERACTION];
    fl_design_choices(&terms->design, own->term, column - own->first, choices);
    for (const fl_term_span *outer = terms->spans; outer < terms->spans + terms->count; outer++)
        for (size_t k = outer->first; k < outer->end && bears_on(&terms->schema, outer->term, own->term); k++)
            add_coefficient(
                r, k, weight_in_contrast(&terms->design, own->term, choices, outer->term, k - outer->first));
}

static fitline_status restrict_term(restrictions *r, const fl_term_span *term, fitline_error *error) {
    for (size_t k = term->first; k < term->end; k++) {
        add_coefficient(r, k, 1);
        if (r->squares->type == FITLINE_ANOVA_TYPE_3)
            add_other_terms(r, term, k);
        FL_TRY(finish_restriction(r, error));
    }
    return FITLINE_OK;
}

static bool comes_first(const fl_marginal_squares *squares, const fl_term_span *other,
                        const fl_term_span *own) {
    return squares->type == FITLINE_ANOVA_TYPE_2 && fl_term_contains(other->term, own->term);
}

static size_t count_restrictions(const fl_marginal_squares *squares, const fl_term_span *own) {
    size_t count = own->end - own->first;
    for (const fl_term_span *other = squares->terms->spans;
         other < squares->terms->spans + squares->terms->count; other++)
        count += comes_first(squares, other, own) ? other->end - other->first : 0;
    return count;
}

static fitline_status make_room(fl_arena *arena, restrictions *r, const fl_term_span *own,
                                fitline_error *error) {
    size_t count = count_restrictions(r->squares, own), dropped = r->width - fl_count_kept(r->solution);
    if (count > FL_MAX_EQUATIONS)
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the sum of squares of %s takes more than the limit of %d equations; use type 1",
                       fl_show(own->label).text, FL_MAX_EQUATIONS);
    FL_TRY(fl_check_memory((double)(count + dropped) * (double)(r->width * sizeof(fl_dd)),
                           "this analysis of variance", error));
    r->next = FL_NEW(arena, fl_dd, r->width);
    r->kept = FL_NEW(arena, fl_dd, count * r->width);
    r->pivots = FL_NEW(arena, fl_dd, dropped * r->width);
    r->pivot_columns = FL_NEW(arena, size_t, dropped);
    r->dependency_sizes = fl_vector(arena, r->width);
    return fl_arena_status(arena, error);
}

static fitline_status find_norm(fl_arena *arena, restrictions *r, const fl_term_span *own, double *norm,
                                int64_t *df, fitline_error *error) {
    const fl_model_terms *terms = r->squares->terms;
    FL_TRY(make_room(arena, r, own, error));
    measure_dependencies(r);
    for (const fl_term_span *other = terms->spans; other < terms->spans + terms->count; other++)
        if (comes_first(r->squares, other, own))
            FL_TRY(restrict_term(r, other, error));
    size_t first = r->kept_count;
    FL_TRY(restrict_term(r, own, error));
    *df = (int64_t)(r->kept_count - first);
    *norm = 0;
    for (size_t i = first; i < r->kept_count; i++)
        *norm = hypot(*norm, fl_exact_dot(r->kept + i * r->width, r->squares->coordinates, r->width).hi);
    return FITLINE_OK;
}

/* Whether the restrictions are many, and each sets one coefficient to zero. */
static bool suits_spans(const fl_marginal_squares *squares, const fl_term_span *own) {
    const fl_model_terms *terms = squares->terms;
    const fl_solution *solution = &squares->model->solution;
    for (size_t t = 0; t < terms->count && squares->type == FITLINE_ANOVA_TYPE_3; t++)
        if (bears_on(&terms->schema, terms->spans[t].term, own->term))
            return false;
    size_t count = count_restrictions(squares, own);
    return solution->layout && count >= FL_MANY_COLUMNS && 2 * count > solution->layout->border_count;
}

/* The same sum of squares is what the term's columns add to the span of those that stay. */
static fitline_status find_norm_by_spans(fl_arena *arena, restrictions *r, const fl_term_span *own,
                                         double *norm, int64_t *df, fitline_error *error) {
    const fl_model_terms *terms = r->squares->terms;
    bool *is_chosen = FL_NEW(arena, bool, r->width);
    fl_dd *rest = FL_NEW(arena, fl_dd, r->width);
    FL_TRY(fl_arena_status(arena, error));
    memcpy(rest, r->squares->coordinates, r->width * sizeof *rest);
    is_chosen[0] = true;
    for (const fl_term_span *other = terms->spans; other < terms->spans + terms->count; other++)
        memset(is_chosen + other->first, other != own && !comes_first(r->squares, other, own),
               other->end - other->first);
    fl_span without, with;
    FL_TRY(fl_span_create(arena, r->solution, is_chosen, r->squares->run, &without, error));
    memset(is_chosen + own->first, true, own->end - own->first);
    FL_TRY(fl_span_create(arena, r->solution, is_chosen, r->squares->run, &with, error));
    fl_project_off_span(&without, rest);
    *df = (int64_t)(with.rank - without.rank);
    *norm = *df > 0 ? fl_take_span(&with, rest) : 0;
    return FITLINE_OK;
}

fitline_status fl_find_marginal_norm(const fl_marginal_squares *squares, const fl_term_span *term,
                                     double *norm, int64_t *df, fitline_error *error) {
    const fl_solution *solution = &squares->model->solution;
    restrictions r = {.squares = squares, .solution = solution, .width = solution->column_count};
    fl_arena arena = {0};
    fitline_status status =
        (suits_spans(squares, term) ? find_norm_by_spans : find_norm)(&arena, &r, term, norm, df, error);
    fl_arena_free(&arena);
    return status;
}
