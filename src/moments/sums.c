#include "moments/sums.h"

#include <stdlib.h>
#include <string.h>

#include "formula/design.h"

/* Powers above this degree cancel beyond double-double unless they are centred, so they keep their shift. */
enum { HIGHEST_UNCENTRED_DEGREE = 10 };

bool fl_has_bounded_shift(const fl_sums *sums, size_t variable) {
    return sums->is_exact && sums->basis->is_local[variable] &&
           sums->basis->highest_degrees[variable] <= HIGHEST_UNCENTRED_DEGREE;
}

void fl_sums_init(fl_sums *sums, fl_arena *arena, const fl_basis *basis, bool is_exact) {
    *sums = (fl_sums){.arena = arena,
                      .basis = basis,
                      .is_exact = is_exact,
                      .has_low_words = is_exact,
                      .origins = FL_NEW(arena, fl_origin, basis->variable_count),
                      .cells = FL_NEW(arena, fl_cell_sums, basis->shape_count)};
    for (size_t t = 0; t < basis->shape_count && sums->cells; t++)
        sums->cells[t].shape = &basis->shapes[t];
}

static void take_origin(fl_sums *sums, const fl_origin *origins, int weight_exponent) {
    memmove(sums->origins, origins, sums->basis->variable_count * sizeof *origins);
    sums->weight_exponent = weight_exponent;
}

void fl_sums_reset(fl_sums *sums, const fl_sums *model) {
    sums->rows = sums->incomplete = 0;
    sums->log_weights = sums->objective = fl_dd_of(0);
    sums->has_origin = model->has_origin;
    sums->origin_weight = model->origin_weight;
    take_origin(sums, model->origins, model->weight_exponent);
    for (size_t t = 0; t < sums->basis->shape_count; t++)
        fl_cell_sums_clear(&sums->cells[t], t > 0 || sums->has_low_words);
    sums->has_low_words = sums->is_exact;
}

/* The power of two by which a monomial shrinks when the exponents change. */
static int shrinkage(const fl_sums *sums, uint32_t index, const fl_origin *origins) {
    const fl_monomial *monomial = &sums->basis->monomials[index];
    int total = 0;
    for (size_t i = 0; i < monomial->count; i++) {
        size_t v = monomial->of[i].variable;
        total += (int)monomial->of[i].power * (origins[v].exponent - sums->origins[v].exponent);
    }
    return total;
}

static void rescale(const fl_sums *sums, const fl_cell_sums *cells, const fl_origin *origins,
                    int weight_exponent) {
    const fl_cell_shape *shape = cells->shape;
    int of_weight = shape->is_weighted ? weight_exponent - sums->weight_exponent : 0;
    for (size_t i = 0; i < shape->left->monomial_count; i++) {
        int of_row = of_weight + shrinkage(sums, shape->left->monomials[i], origins);
        for (size_t j = fl_first_counted(shape, i); j < shape->right->monomial_count; j++) {
            int total = of_row + shrinkage(sums, shape->right->monomials[j], origins);
            for (size_t r = 0; r < cells->count && total; r++) {
                fl_dd_array record = fl_cell_sums_record(cells, r);
                fl_dd_set(record, i * shape->stride + j,
                          fl_dd_scale(fl_dd_get(record, i * shape->stride + j), -total));
            }
        }
    }
}

static void mirror(const fl_cell_sums *cells) {
    const fl_cell_shape *shape = cells->shape;
    for (size_t i = 0; i < shape->left->monomial_count; i++)
        for (size_t j = 0; j < fl_first_counted(shape, i); j++)
            fl_dd_set(cells->sums, i * shape->stride + j, fl_dd_get(cells->sums, j * shape->stride + i));
}

/* In every record, row (or column) `to` += factor * row (or column) `from`. */
static void add_line(const fl_cell_sums *cells, bool is_row, size_t to, size_t from, fl_dd factor) {
    const fl_cell_shape *shape = cells->shape;
    size_t across = is_row ? shape->stride : 1, along = is_row ? 1 : shape->stride;
    size_t length = (is_row ? shape->right : shape->left)->monomial_count;
    for (size_t r = 0; r < cells->count; r++) {
        fl_dd_array record = fl_cell_sums_record(cells, r);
        for (size_t at = 0; at < length * along; at += along)
            fl_dd_set(record, to * across + at,
                      fl_dd_add_product(fl_dd_get(record, to * across + at), factor,
                                        fl_dd_get(record, from * across + at)));
    }
}

/* Turns sums in t into sums in t + step, by Horner's scheme: each round gives the powers from that
 * round up one more factor of (t + step) in place of t. */
static void shift_side(const fl_basis *basis, const fl_cell_sums *cells, bool is_row, size_t variable,
                       fl_dd step) {
    const fl_group *group = is_row ? cells->shape->left : cells->shape->right;
    for (uint32_t round = 1; round <= basis->highest_degrees[variable]; round++)
        for (size_t i = group->monomial_count; i-- > 0;) {
            const fl_monomial *monomial = &basis->monomials[group->monomials[i]];
            if (fl_monomial_power(monomial, variable) < round)
                continue;
            fl_monomial lower = fl_monomial_times(*monomial, variable, -1);
            add_line(cells, is_row, i, fl_group_find(group, fl_basis_find(basis, &lower)), step);
        }
}

void fl_sums_move_origin(fl_sums *sums, const fl_origin *origins, int weight_exponent) {
    size_t variables = sums->basis->variable_count;
    bool is_scaled = weight_exponent != sums->weight_exponent, is_shifted = false;
    for (size_t v = 0; v < variables; v++) {
        is_scaled |= origins[v].exponent != sums->origins[v].exponent;
        is_shifted |= origins[v].shift != sums->origins[v].shift;
    }
    for (const fl_cell_sums *cells = sums->cells; cells < sums->cells + sums->basis->shape_count; cells++) {
        sums->has_low_words |= (is_scaled || is_shifted) && cells->count;
        if (is_scaled && cells->count)
            rescale(sums, cells, origins, weight_exponent);
        if (!is_shifted || cells->count == 0)
            continue;
        mirror(cells);
        for (size_t v = 0; v < variables; v++) {
            int exponent = -origins[v].exponent;
            fl_dd step =
                fl_dd_sum(ldexp(sums->origins[v].shift, exponent), -ldexp(origins[v].shift, exponent));
            if (step.hi != 0) {
                shift_side(sums->basis, cells, true, v, step);
                shift_side(sums->basis, cells, false, v, step);
            }
        }
    }
    take_origin(sums, origins, weight_exponent);
}

static double weight_behind_origin(const fl_sums *sums) {
    if (sums->origin_weight > 0)
        return sums->origin_weight;
    return ldexp(sums->cells[0].sums.hi[0] / (double)sums->rows, sums->weight_exponent);
}

static fitline_status agree_on_origin(fl_sums *into, fl_sums *from, fitline_error *error) {
    if (into->rows == 0) {
        take_origin(into, from->origins, from->weight_exponent);
        into->has_origin = true;
        into->origin_weight = from->origin_weight;
        return FITLINE_OK;
    }
    size_t variables = into->basis->variable_count;
    fl_origin *common = calloc(variables, sizeof *common);
    if (!common)
        return fl_no_memory(error);
    bool is_outweighed = fl_outweighs(weight_behind_origin(from), weight_behind_origin(into));
    into->origin_weight = weight_behind_origin(is_outweighed ? from : into);
    for (size_t v = 0; v < variables; v++) {
        common[v] = into->origins[v];
        if (from->origins[v].exponent > common[v].exponent)
            common[v].exponent = from->origins[v].exponent;
        if (fl_has_bounded_shift(into, v) ? fabs(from->origins[v].shift) < fabs(common[v].shift)
                                          : is_outweighed)
            common[v].shift = from->origins[v].shift;
    }
    int weight_exponent =
        into->weight_exponent > from->weight_exponent ? into->weight_exponent : from->weight_exponent;
    fl_sums_move_origin(into, common, weight_exponent);
    fl_sums_move_origin(from, common, weight_exponent);
    free(common);
    return FITLINE_OK;
}

static void add_record(const fl_cell_shape *shape, fl_dd_array to, fl_dd_array from, bool has_lows,
                       const fl_kernels *kernels) {
    for (size_t i = 0; i < shape->left->monomial_count; i++) {
        size_t skipped = fl_first_counted(shape, i) / FL_MAX_LANES * FL_MAX_LANES,
               at = i * shape->stride + skipped;
        if (shape->stride == 1)
            fl_dd_set(to, at, fl_dd_add(fl_dd_get(to, at), fl_dd_get(from, at)));
        else
            kernels->add_multiple(fl_dd_of(1), (fl_dd_array){from.hi + at, has_lows ? from.lo + at : NULL},
                                  shape->stride - skipped, fl_dd_from(to, at));
    }
}

static void add_counts(fl_sums *into, const fl_sums *from) {
    into->rows += from->rows;
    into->incomplete += from->incomplete;
    into->log_weights = fl_dd_add(into->log_weights, from->log_weights);
    into->objective = fl_dd_add(into->objective, from->objective);
}

fitline_status fl_sums_absorb(fl_sums *into, fl_sums *from, const fl_kernels *kernels, fitline_error *error) {
    if (from->rows > 0)
        FL_TRY(agree_on_origin(into, from, error));
    for (size_t t = 0; t < into->basis->shape_count; t++) {
        fl_cell_sums *to = &into->cells[t];
        const fl_cell_sums *cells = &from->cells[t];
        for (size_t r = 0; r < cells->count; r++) {
            uint32_t record;
            FL_TRY(fl_cell_sums_add(to, into->arena, fl_cell_sums_key(cells, r), &record, error));
            if (t == 0 && !into->has_low_words) /* zeros already, but cheaper to write first than to read */
                memset(to->sums.lo, 0, fl_record_size(to->shape) * sizeof(double));
            add_record(to->shape, fl_cell_sums_record(to, record), fl_cell_sums_record(cells, r),
                       t > 0 || from->has_low_words, kernels);
        }
    }
    into->has_low_words = true;
    add_counts(into, from);
    return FITLINE_OK;
}

fitline_status fl_sums_add_parts(fl_sums *total, fl_sums *parts, size_t count, const fl_kernels *kernels,
                                 fitline_error *error) {
    for (size_t i = 0; i < count; i++)
        FL_TRY(fl_sums_absorb(total, &parts[i], kernels, error));
    for (size_t i = 0; i < count; i++)
        fl_sums_move_origin(&parts[i], total->origins, total->weight_exponent);
    return FITLINE_OK;
}

static fitline_status recode_cells(fl_arena *arena, fl_cell_sums *cells, size_t place, const uint32_t *merged,
                                   fitline_error *error) {
    const fl_kernels *kernels;
    FL_TRY(fl_kernels_select(NULL, &kernels, error));
    fl_cell_sums recoded = {.shape = cells->shape};
    for (size_t r = 0; r < cells->count; r++) {
        uint32_t key[FL_MAX_KEY] = {0}, record;
        memcpy(key, fl_cell_sums_key(cells, r), cells->shape->factors.count * sizeof *key);
        key[place] = merged[key[place]];
        FL_TRY(fl_cell_sums_add(&recoded, arena, key, &record, error));
        add_record(cells->shape, fl_cell_sums_record(&recoded, record), fl_cell_sums_record(cells, r), true,
                   kernels);
    }
    *cells = recoded;
    return FITLINE_OK;
}

fitline_status fl_sums_recode(fl_sums *sums, size_t factor, const uint32_t *merged, fitline_error *error) {
    for (fl_cell_sums *cells = sums->cells; cells < sums->cells + sums->basis->shape_count; cells++)
        for (size_t place = 0; place < cells->shape->factors.count; place++)
            if (cells->shape->factors.factors[place] == factor)
                FL_TRY(recode_cells(sums->arena, cells, place, merged, error));
    return FITLINE_OK;
}

fitline_status fl_check_level_counts(const fl_sums *sums, fitline_error *error) {
    const fl_basis *basis = sums->basis;
    for (const fl_group *group = basis->groups + 1; group < basis->groups + basis->group_count; group++) {
        size_t count = sums->cells[group->own_cells].count;
        if (group->factors.count == 1 && count > FL_MAX_LEVELS)
            return fl_fail_too_many_levels(&basis->schema->factors[group->factors.factors[0]], error);
        if (count > 4 * (size_t)FL_MAX_TERMS)
            return fl_fail(error, FITLINE_BAD_DATA,
                           "an interaction has more cells than the limit of %d coefficients allows",
                           FL_MAX_TERMS);
    }
    return FITLINE_OK;
}

static fitline_status translate_key(const fl_sums *into, const fl_sums *from, const fl_cell_sums *cells,
                                    size_t record, uint32_t *key, fitline_error *error) {
    const fl_factor_set *set = &cells->shape->factors;
    for (size_t i = 0; i < set->count; i++) {
        size_t factor = set->factors[i];
        const char *name =
            fl_levels_name(from->basis->schema->factors[factor].levels, fl_cell_sums_key(cells, record)[i]);
        FL_TRY(
            fl_levels_add(into->basis->schema->factors[factor].levels, name, strlen(name), &key[i], error));
    }
    return FITLINE_OK;
}

fitline_status fl_sums_translate(fl_sums *into, const fl_sums *from, fitline_error *error) {
    fl_sums_reset(into, from);
    for (size_t t = 0; t < into->basis->shape_count; t++) {
        const fl_cell_sums *cells = &from->cells[t];
        size_t bytes = fl_record_size(cells->shape) * sizeof(double);
        for (size_t r = 0; r < cells->count; r++) {
            uint32_t key[FL_MAX_KEY], record;
            FL_TRY(translate_key(into, from, cells, r, key, error));
            FL_TRY(fl_cell_sums_add(&into->cells[t], into->arena, key, &record, error));
            memcpy(fl_cell_sums_record(&into->cells[t], record).hi, fl_cell_sums_record(cells, r).hi, bytes);
            memcpy(fl_cell_sums_record(&into->cells[t], record).lo, fl_cell_sums_record(cells, r).lo, bytes);
        }
    }
    add_counts(into, from);
    return FITLINE_OK;
}
