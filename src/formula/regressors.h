/* What a model's predictions depend on, as a user thinks of it: x, and not each of log(x), x^2 and x:g. */
#ifndef FL_FORMULA_REGRESSORS_H
#define FL_FORMULA_REGRESSORS_H

#include "formula/design.h"

/* A part within a term. */
typedef struct {
    size_t term, place;
} fl_term_place;

/* A numeric column, a column of levels, or a factor that is worked out from columns, as I(x > 5) is. */
typedef struct {
    const char *name;
    const size_t *inputs; /* those that read its column; none for a factor that is worked out */
    size_t input_count;
    size_t factor; /* FL_NONE for a number */
    size_t baseline;
    const fl_term_place *places; /* of a number: the parts whose variables read it */
    size_t place_count;
} fl_regressor;

typedef struct {
    fl_regressor *items;
    size_t count;
} fl_regressors;

/* In order of first appearance. A column that only an offset reads is not one, nor is an absorbed factor. */
fitline_status fl_list_regressors(fl_arena *arena, const fl_design *design, fl_regressors *out,
                                  fitline_error *error);

bool fl_reads_regressor(const fl_program *program, const fl_regressor *regressor);

/* That every row has one level of a factor, given by its place. */
fitline_status fl_suppose_level(fl_arena *arena, const fl_design *design, const fl_regressor *factor,
                                size_t place, fl_supposition *out, fitline_error *error);
/* That every row has one value of a number. A failure is recorded in the arena. */
fl_supposition fl_suppose_number(fl_arena *arena, const fl_regressor *number, double value);

#endif
