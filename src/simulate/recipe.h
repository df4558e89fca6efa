/* Definitions of simulated columns, compiled to a list of stages that each fill one slot of values. */
#ifndef FL_RECIPE_H
#define FL_RECIPE_H

#include "base/names.h"
#include "expr/program.h"

typedef enum { FL_COMPUTE, FL_NORMAL, FL_UNIFORM, FL_CHOICE } fl_stage_kind;

/* Slot 0 holds the row's number, and stage i fills slot i + 1. Text is held as the number of its label. */
typedef struct {
    fl_stage_kind kind;
    fl_program program;      /* of FL_COMPUTE; its inputs are slots */
    const size_t *arguments; /* of a draw: slots */
    size_t argument_count;
    uint64_t stream; /* of a draw; later definitions do not change it */
    bool is_text;
} fl_recipe_stage;

typedef struct {
    fl_names columns, labels;
    size_t *column_slots;
    fl_recipe_stage *stages;
    size_t stage_count, stage_capacity;
    size_t depth; /* of the deepest program */
} fl_recipe;

static inline bool fl_is_text_slot(const fl_recipe *recipe, size_t slot) {
    return slot > 0 && recipe->stages[slot - 1].is_text;
}

fitline_status fl_compile_recipe(fl_arena *arena, const char *const *definitions, size_t count,
                                 fl_recipe *recipe, fitline_error *error);

/* Fills each slot with `count` rows from `first`, a multiple of FL_RANDOM_WORDS. A slot has room for an even
 * count, and `scratch` for depth + 1 slots. */
void fl_run_recipe(const fl_recipe *recipe, uint64_t seed, int64_t first, size_t count, double *const *slots,
                   double *scratch);

#endif
