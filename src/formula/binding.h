/* What the steps that build a schema share. */
#ifndef FL_BINDING_H
#define FL_BINDING_H

#include "formula/schema.h"
#include "formula/sections.h"

typedef struct {
    fl_arena *arena;
    fitline_error *error;
    const fitline_data *data;
    fl_schema *schema;
    fl_syntax syntax;
    bool is_saved; /* bound to the columns of its own spec, and so checked once already */
    bool *is_mentioned, *is_outside_dot; /* for each column */
    fl_names part_labels, input_keys;
    size_t part_capacity, input_capacity;
    const fl_node **offsets;
    size_t offset_count, offset_capacity;
    const fl_node **curve_parts; /* for each column that a curve reads */
    size_t curve_part_capacity;
    const fl_schema *sibling; /* may be NULL; see fl_schema_create_beside */
    fl_names statistic_labels;
    size_t statistic_capacity, bounds_capacity;
    size_t unlearnt_uses; /* grows whenever something is bound that needs a statistic not yet learnt */
} fl_binding;

/* Where an expression stands. */
typedef struct {
    fl_binding *binding;
    const fl_syntax *syntax;
    unsigned uses;
    int lag; /* of the calls round it, in all */
    bool is_in_cut;
} fl_scope;

typedef fitline_status fl_call_compiler(fl_scope *scope, fl_compiler *c, const fl_node *call);

#define fl_scope_fail(scope, node, ...)                                                                      \
    fl_syntax_fail((scope)->syntax, (node)->offset, (scope)->binding->error, FITLINE_BAD_CALL, __VA_ARGS__)

static inline fl_scope fl_formula_scope(fl_binding *b) {
    return (fl_scope){.binding = b, .syntax = &b->syntax, .uses = FL_PREDICTS};
}

/* A column, perhaps under lag() or tolower() or, in the condition, factor(). */
typedef struct {
    size_t column; /* FL_NO_COLUMN if the expression is anything else */
    int lag;
    bool is_lower_case, keeps_spellings;
} fl_column_view;

#define fl_formula_fail(b, node, ...)                                                                        \
    fl_syntax_fail(&(b)->syntax, (node)->offset, (b)->error, FITLINE_BAD_CALL, __VA_ARGS__)

const char *fl_label_of(fl_arena *arena, const fl_node *node);

/* ---- inputs.c ---- */

/* Gives each name under `node` its column's own spelling. */
fitline_status fl_resolve_names(fl_binding *b, const fl_syntax *syntax, const fl_node *node,
                                bool is_response);
/* The column that a node merely names, or FL_NO_COLUMN. */
size_t fl_column_of(const fl_binding *b, const fl_node *node);
fitline_status fl_view_of(fl_scope scope, const fl_node *node, fl_column_view *view);
fitline_status fl_add_input(fl_binding *b, fl_field field, unsigned uses, size_t *input);
fitline_status fl_compile_inputs(fl_binding *b, const fl_syntax *syntax, const fl_node *node, unsigned uses,
                                 fl_program *program);
fitline_status fl_compile_in_scope(fl_scope scope, const fl_node *node, fl_program *program);

/* Makes the values of a column the levels of `factor`. */
fitline_status fl_bind_levels(fl_binding *b, fl_column_view view, unsigned uses, const fl_node *node,
                              fl_factor *factor);
/* A program that passes on one input. */
fitline_status fl_compile_bare_input(fl_binding *b, size_t input, const fl_node *node, fl_program *program);

/* ---- options.c ---- */

/* Binds the weights, groups and clusters of the schema's spec, and keeps their columns out of the dot. */
fitline_status fl_bind_options(fl_binding *b);
/* Binds what follows the formula's |. */
fitline_status fl_bind_absorbed(fl_binding *b, const fl_node *node);

/* ---- panel.c ---- */

/* Finds what lags go by, once all that may have lags is bound. */
fitline_status fl_bind_panel(fl_binding *b);

/* ---- unquoted_dates.c ---- */

/* Refuses 2024-03-09 outside quotes. It needs no parse, which a time after the date would fail. */
fitline_status fl_refuse_iso_dates(const char *source, const char *role, fitline_error *error);
/* Refuses such as 3/9/2024 or 2024-03, which a column of dates is compared with. */
fitline_status fl_refuse_date_arithmetic(const fl_syntax *syntax, const fl_node *node, fitline_error *error);

/* ---- parts.c ---- */

/* Whether the node calls factor(), under any of its names. */
bool fl_declares_factor(const fl_node *node);

/* The part that a name or a call stands for. */
fitline_status fl_add_part(fl_binding *b, const fl_node *node, uint32_t *part);
/* The term that a call of i() stands for. */
fitline_status fl_add_indicator_parts(fl_binding *b, const fl_node *call, fl_term *term);
/* The part for `base ^ exponent`, or FL_NO_NAME where ^ crosses terms instead. */
fitline_status fl_add_power_part(fl_binding *b, const fl_node *power, uint32_t *part);

/* ---- curve_parts.c ---- */

/* Fills the schema's curve from the right side of the formula, and lists the parts that it reads. */
fitline_status fl_bind_curve(fl_binding *b);

/* ---- linked_response.c ---- */

/* For a model with a family, once the terms are known: makes the left side one response, and maybe a factor.
 */
fitline_status fl_bind_linked_response(fl_binding *b, const fl_node *left);

/* ---- variables.c ---- */

/* Fills the schema's variables and factors, once it has its terms. */
fitline_status fl_bind_variables(fl_binding *b, const fl_node *first_response);

/* ---- terms.c ---- */

/* Fills the schema's terms from the right side of the formula, in R's order and with R's coding. */
fitline_status fl_expand_terms(fl_binding *b, const fl_sections *sections);

#endif
