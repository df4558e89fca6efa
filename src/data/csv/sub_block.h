/* One column of some rows of a block, whose text stays in the first-level cache while each column visits it.
 */
#ifndef FL_DATA_CSV_SUB_BLOCK_H
#define FL_DATA_CSV_SUB_BLOCK_H

#include "data/csv/csv.h"

typedef struct {
    fl_csv_reader *reader;
    const fl_field *field;
    const fl_column *described; /* the table's column */
    fl_csv_column *column;
    fl_type_counts *type_counts;
    fl_doubt *doubt;
    const fl_notation *notation;
    size_t place;
    size_t first_row, count; /* in the block */
} fl_sub_block;

static inline fl_cell fl_sub_block_cell(const fl_sub_block *s, size_t row) {
    return fl_chunk_cell(&s->reader->chunk, (size_t)s->reader->chunk_rows[s->first_row + row], s->place);
}

static inline fl_example fl_sub_block_example(const fl_sub_block *s, size_t row,
                                              const fl_cell_reading *reading) {
    const fl_chunk *chunk = &s->reader->chunk;
    fl_cell cell = fl_sub_block_cell(s, row);
    int64_t line = fl_chunk_line_at(chunk, (size_t)(cell.bytes - chunk->scan.text));
    fl_example example = fl_example_of(cell, reading, chunk->source, line);
    example.place = s->place;
    return example;
}

/* rows.c: sets the reader's spans. */
void fl_find_spans(const fl_sub_block *s);

/* numbers.c */
fitline_status fl_read_sub_block_numbers(const fl_sub_block *s, fitline_error *error);

#endif
