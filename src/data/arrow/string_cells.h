/* Strings in memory follow the rules of a file's cells: they are numbers, dates or truths if they read so. */
#ifndef FL_DATA_ARROW_STRING_CELLS_H
#define FL_DATA_ARROW_STRING_CELLS_H

#include "data/arrow/batches.h"
#include "data/type_counts.h"

/* Not in a dictionary, whose strings are categories whatever they read. */
static inline bool fl_has_guessed_kind(const fl_array_type *type) {
    return fl_holds_strings(type) && !type->entries && !type->holds_categories;
}

/* From the first cells that are not null, in the batches at hand. A failure is recorded in the table's arena.
 */
void fl_guess_string_kinds(fl_batch_table *table);

/* A pass whose kinds are settled cannot be repeated, so the notations of its fields are first read off the
 * batches at hand. */
void fl_survey_strings(fl_batch_table *table, const fl_pass *pass);

/* One thread's reading of one field of strings. */
typedef struct fl_string_reader {
    fl_arena *arena;
    const fl_field *field;
    const fl_column *column;
    fl_notation notation;
    fl_type_counts type_counts;
    fl_clue_counts clues;
    uint8_t *classes; /* of the field's levels, by code */
    size_t class_count, class_capacity;
    size_t word_count; /* of those levels */
} fl_string_reader;

/* NULL if the field needs none, or memory runs out. */
fl_string_reader *fl_string_reader_create(fl_arena *arena, const fl_batch_table *table,
                                          const fl_field *field);

/* Reads one cell, which is at `row` of the table. `local_time` may be NULL. */
fitline_status fl_read_string_number(fl_string_reader *reader, fl_cell_key string, int64_t row, double *value,
                                     double *local_time, fitline_error *error);

/* Counts what the cells were that gave these codes. */
fitline_status fl_count_string_codes(fl_string_reader *reader, const uint32_t *codes, size_t count,
                                     int64_t first_row, fitline_error *error);

void fl_add_string_counts(fl_string_reader *into, const fl_string_reader *from);

/* As fl_type_counts_judge, for the sum of the threads' counts. A notation that they correct also needs
 * another pass. */
fitline_status fl_judge_strings(fl_batch_table *table, const fl_string_reader *total, bool *was_retyped,
                                fitline_error *error);

/* Unlike a file's cells, strings may have been chosen as the type, so reading them as numbers is announced.
 */
void fl_warn_of_string_numbers(const fl_field *field, const fl_column *column, fl_warnings *warnings);

#endif
