/* Deals each sum of products out to the pairs of working columns that it is part of. */
#include "moments/working.h"

typedef struct {
    const fl_working *working;
    fl_share_lists users; /* for each element, the columns that have it */
    const fl_arrowhead *layout;
    fl_dd_array gram;
    size_t stride;
    double *sizes;
} expansion;

static fitline_status list_users(fl_arena *arena, expansion *d, fitline_error *error) {
    const fl_working *w = d->working;
    size_t elements = w->first_elements[w->sums->basis->group_count];
    d->users.shares = FL_NEW(arena, fl_share, w->elements.count);
    size_t *starts = d->users.starts = FL_NEW(arena, size_t, elements + 2);
    FL_TRY(fl_arena_status(arena, error));
    /* A counting sort: each start, kept one place on, advances to become the next list's. */
    for (size_t i = 0; i < w->elements.count; i++)
        starts[w->elements.shares[i].index + 2]++;
    for (size_t e = 0; e < elements; e++)
        starts[e + 2] += starts[e + 1];
    for (size_t column = 0; column < w->column_count; column++)
        for (size_t i = w->elements.starts[column]; i < w->elements.starts[column + 1]; i++)
            d->users.shares[starts[w->elements.shares[i].index + 1]++] =
                (fl_share){column, w->elements.shares[i].factor};
    return FITLINE_OK;
}

static fl_dd times(fl_dd value, fl_dd factor) {
    return factor.hi == 1 && factor.lo == 0 ? value : fl_dd_multiply(value, factor);
}

/* Each unordered pair of elements comes here once. */
static void scatter(const expansion *d, size_t first, size_t second, fl_dd sum) {
    const fl_share *users = d->users.shares;
    const size_t *starts = d->users.starts;
    for (const fl_share *a = users + starts[first]; a < users + starts[first + 1]; a++) {
        if (first == second)
            d->sizes[a->index] += fabs(a->factor.hi) * sqrt(fmax(sum.hi, 0));
        for (const fl_share *b = first == second ? a : users + starts[second]; b < users + starts[second + 1];
             b++) {
            fl_dd share = times(times(sum, a->factor), b->factor);
            if (a->index == b->index && first != second)
                share = fl_dd_scale(share, 1);
            size_t at = fl_symmetric_index(d->layout, d->stride, fl_min(a->index, b->index),
                                           fl_max(a->index, b->index));
            fl_dd_set(d->gram, at, d->gram.hi[at] == 0 ? share : fl_dd_add(fl_dd_get(d->gram, at), share));
        }
    }
}

/* The first element of the group's cell that a record lies in. Saved moments may lack that cell. */
static size_t first_element(const fl_working *w, const fl_group *group, const fl_cell_sums *cells,
                            size_t record) {
    const fl_factor_set *all = &cells->shape->factors;
    uint32_t key[FL_MAX_KEY] = {0};
    for (size_t i = 0, taken = 0; i < all->count && taken < group->factors.count; i++)
        if (all->factors[i] == group->factors.factors[taken])
            key[taken++] = fl_cell_sums_key(cells, record)[i];
    uint32_t cell = fl_cell_sums_find(&w->sums->cells[group->own_cells], key);
    size_t index = (size_t)(group - w->sums->basis->groups);
    return cell == FL_NO_RECORD ? FL_NONE : w->first_elements[index] + cell * group->monomial_count;
}

/* Scatters the products of the cells' left group with `right`, which is its right group or lies within it. */
static fitline_status scatter_cells(const expansion *d, const fl_cell_sums *cells, const fl_group *right,
                                    fitline_error *error) {
    const fl_cell_shape *shape = cells->shape;
    for (size_t r = 0; r < cells->count; r++) {
        size_t left_first = first_element(d->working, shape->left, cells, r);
        size_t right_first = first_element(d->working, right, cells, r);
        if (left_first == FL_NONE || right_first == FL_NONE)
            return fl_fail(error, FITLINE_BAD_DATA, "the moments are damaged: their cells do not agree");
        fl_dd_array record = fl_cell_sums_record(cells, r);
        for (size_t i = 0; i < shape->left->monomial_count; i++)
            for (size_t j = right == shape->left ? i : 0; j < right->monomial_count; j++) {
                size_t place = right == shape->right ? j : fl_group_find(shape->right, right->monomials[j]);
                scatter(d, left_first + i, right_first + j, fl_dd_get(record, i * shape->stride + place));
            }
    }
    return FITLINE_OK;
}

fitline_status fl_working_gram(fl_arena *arena, const fl_working *working, const fl_arrowhead *layout,
                               fl_dd_array gram, size_t stride, double *sizes, fitline_error *error) {
    const fl_basis *basis = working->sums->basis;
    expansion d = {.working = working, .layout = layout, .gram = gram, .stride = stride};
    d.sizes = sizes;
    FL_TRY(list_users(arena, &d, error));
    for (const fl_cell_sums *cells = working->sums->cells; cells < working->sums->cells + basis->shape_count;
         cells++)
        if (cells->shape->is_weighted)
            FL_TRY(scatter_cells(&d, cells, cells->shape->right, error));
    for (const fl_group *group = basis->groups + 1; group < basis->groups + basis->group_count; group++)
        if (fl_group_is_within_first(basis, group))
            FL_TRY(scatter_cells(&d, &working->sums->cells[group->own_cells], group, error));
    return FITLINE_OK;
}
