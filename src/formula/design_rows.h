/* Rows of the design matrix, sparse and in double-double, for what needs rows rather than moments. */
#ifndef FL_DESIGN_ROWS_H
#define FL_DESIGN_ROWS_H

#include "formula/curve_rows.h"
#include "formula/design.h"

typedef struct {
    const fl_rows *rows;
    const fl_entry *entries;
    size_t entry_count;
    const uint32_t *absorbed; /* each row's absorbed level, for one factor after another; NULL if none */
    size_t absorbed_count, absorbed_stride;
    const uint32_t
        *classes; /* each row's place among the levels of a response that is a factor, if that is read */
    const fl_curve_reader *curve; /* NULL unless the model is one */
    const double *curve_values;
} fl_design_rows;

static inline const uint32_t *fl_absorbed_levels(const fl_design_rows *rows, size_t factor) {
    return rows->absorbed + factor * rows->absorbed_stride;
}

/* These three count the absorbed factors, once their levels are known, after the others. */
static inline size_t fl_count_factors(const fl_design *design) {
    return design->schema->factor_count +
           (design->coding.absorbed.count > 0 ? design->schema->absorbed_count : 0);
}

static inline const fl_factor *fl_factor_at(const fl_schema *schema, size_t index) {
    size_t own = schema->factor_count;
    return index < own ? &schema->factors[index] : &schema->keys[FL_ABSORBED_KEY + index - own];
}

static inline const fl_level_list *fl_levels_at(const fl_design *design, size_t index) {
    size_t own = design->schema->factor_count;
    return index < own ? &design->coding.levels[index] : &design->coding.absorbed_factors[index - own];
}

/* A design matched to the codes that its schema's factors give. Threads share it. */
typedef struct {
    const fl_design *design;
    const fl_reading *reading;
    uint32_t **places; /* for each factor, then the absorbed ones, and each code: the level's place, or
                          FL_NO_LEVEL */
    size_t *code_counts;
    const double *point; /* where a curve is evaluated; NULL for its columns alone */
    bool skips_jacobian; /* a curve's entries go unused */
} fl_design_reading;

fitline_status fl_design_reading_create(fl_arena *arena, const fl_design *design, const fl_reading *reading,
                                        fl_design_reading *out, fitline_error *error);

/* One thread's scratch space. */
typedef struct fl_design_reader fl_design_reader;

fl_design_reader *fl_design_reader_create(fl_arena *arena, const fl_design_reading *reading,
                                          size_t block_rows);

/* Turns the reader to another design of the same schema and reading. */
void fl_design_reader_switch(fl_design_reader *reader, const fl_design_reading *reading);

/* As fl_row_reader_leave_out. */
void fl_design_reader_leave_out(fl_design_reader *reader, const bool *is_absent);

/* A level's place once the baseline has been moved to the front. */
static inline uint32_t fl_rank_of_level(uint32_t place, uint32_t baseline) {
    return place == baseline ? 0 : place + (place < baseline);
}

/* For a row of the block whose level is not among the `known`. */
fitline_status fl_fail_unseen_level(const fl_factor *factor, uint32_t code, const fl_level_list *known,
                                    const fl_block *block, size_t row, fitline_error *error);

/* Fails on a level that the design lacks. The rows last until the next call. */
fitline_status fl_read_design_rows(fl_design_reader *reader, const fl_block *block,
                                   const fl_design_rows **rows, fitline_error *error);

/* Changes the rows last read to what they would be. The absorbed levels stay. Reading the block again undoes
 * it. */
fitline_status fl_suppose_design_rows(fl_design_reader *reader, const fl_supposition *supposed,
                                      fitline_error *error);

size_t fl_count_entries(const fl_design *design, const fl_term *term);

/* The derivative of one of a term's entries, in the rows last read, by the variable of the part at `place`.
 * It lasts until the next call. */
const fl_entry *fl_differentiate_entry(fl_design_reader *reader, size_t term, size_t entry, size_t place);
/* The variable that it is then differentiated by. */
size_t fl_entry_variable(const fl_design *design, const fl_term *term, size_t entry, size_t place);

/* The rows last read, times `coefficients`, which has a zero after its last; or a curve's values. Lasts
 * until the next call. */
fl_dd_array fl_design_rows_times(fl_design_reader *reader, fl_dd_array coefficients);

#endif
