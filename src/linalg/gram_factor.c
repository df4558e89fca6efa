#include "linalg/gram_factor.h"

fl_gram_factor fl_gram_factor_create(fl_arena *arena, const fl_engine *engine, size_t terms, size_t levels) {
    return (fl_gram_factor){.border = fl_updatable_cholesky_create(arena, engine, terms),
                            .terms = terms,
                            .levels = levels,
                            .level_rows = fl_vector(arena, levels * (terms + 1))};
}

bool fl_gram_factor_update(fl_gram_factor *factor, const fl_sweep *sweep) {
    size_t terms = factor->terms;
    double *gram = sweep->sums.gram.hi;
    bool is_regular = true;
    fl_copy(factor->level_rows, sweep->sums.level_gram, factor->levels * (terms + 1));
    for (size_t level = 0; level < factor->levels; level++) {
        double *row = factor->level_rows + level * (terms + 1);
        is_regular &= row[terms] > 0;
        row[terms] = row[terms] > 0 ? 1 / row[terms] : 0;
        for (size_t j = 0; j < terms; j++)
            sweep->engine->dense->add_scaled(gram + j * sweep->stride + j, -row[j] * row[terms], row + j,
                                             terms - j);
    }
    return fl_updatable_cholesky_factor(&factor->border, gram, sweep->stride, terms) && is_regular;
}

void fl_gram_factor_solve(const fl_gram_factor *factor, double *vector) {
    size_t terms = factor->terms;
    double *of_levels = vector + terms;
    for (size_t level = 0; level < factor->levels; level++) {
        const double *row = factor->level_rows + level * (terms + 1);
        fl_add_scaled(vector, vector, -of_levels[level] * row[terms], row, terms);
    }
    fl_updatable_cholesky_solve(&factor->border, vector);
    for (size_t level = 0; level < factor->levels; level++) {
        const double *row = factor->level_rows + level * (terms + 1);
        of_levels[level] = (of_levels[level] - fl_dot(row, vector, terms)) * row[terms];
    }
}
