#include "moments/reweighting.h"

#include "base/vectors.h"

struct fl_reweighter {
    const fl_reweighting *reweighting;
    const fl_kernels *kernels;
    void *scratch;
    size_t variable_count;
    const double **variables;
    double *largest, *weights, *response;
    fl_rows rows;
};

fl_reweighter *fl_reweighter_create(fl_arena *arena, const fl_reweighting *reweighting,
                                    const fl_kernels *kernels, size_t variable_count, size_t block_rows) {
    fl_reweighter *r = FL_NEW(arena, fl_reweighter, 1);
    if (!r)
        return NULL;
    *r = (fl_reweighter){.reweighting = reweighting,
                         .kernels = kernels,
                         .variable_count = variable_count,
                         .variables = FL_NEW(arena, const double *, variable_count),
                         .largest = fl_vector(arena, variable_count),
                         .weights = fl_vector(arena, block_rows + FL_MAX_LANES),
                         .response = fl_vector(arena, block_rows + FL_MAX_LANES)};
    if (reweighting->create_scratch)
        r->scratch = reweighting->create_scratch(reweighting->context, arena, block_rows);
    return r;
}

fitline_status fl_reweight(fl_reweighter *r, const fl_rows **rows, fl_dd *objective, fitline_error *error) {
    const fl_reweighting *reweighting = r->reweighting;
    const fl_rows *given = *rows;
    if (given->count == 0)
        return FITLINE_OK;
    fl_working_values values = {.weights = r->weights, .response = r->response};
    FL_TRY(reweighting->compute(reweighting->context, r->scratch, given, &values, error));
    *objective = fl_dd_add(*objective, fl_dd_of(values.objective));
    for (size_t v = 0; v < r->variable_count; v++)
        r->variables[v] = v == reweighting->response ? r->response : given->variables[v];
    r->rows = *given;
    r->rows.variables = r->variables;
    r->rows.weights = r->weights;
    if (given->largest) {
        fl_copy(r->largest, given->largest, r->variable_count);
        r->largest[reweighting->response] = r->kernels->largest(r->response, given->count);
        r->rows.largest = r->largest;
    }
    *rows = &r->rows;
    return FITLINE_OK;
}
