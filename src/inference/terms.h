/* The terms of a fitted model, each with its columns. */
#ifndef FL_INFERENCE_TERMS_H
#define FL_INFERENCE_TERMS_H

#include "model/model.h"

typedef struct {
    const fl_term *term;
    const char *label;
    const char *bare_label; /* with each factor or polynomial named by what it is made of: g for factor(g) */
    size_t first, end;      /* its columns */
    int64_t df;             /* those that are kept */
} fl_term_span;

/* All but the intercept; a curve has none. It must not move. */
typedef struct {
    fl_schema schema;
    fl_design design;
    fl_term_span *spans;
    size_t count;
} fl_model_terms;

fitline_status fl_list_terms(fl_arena *arena, const fitline_model *model, fl_model_terms *terms,
                             fitline_error *error);

/* Whether `outer` is an interaction that has every part of `inner`. */
bool fl_term_contains(const fl_term *outer, const fl_term *inner);

#endif
