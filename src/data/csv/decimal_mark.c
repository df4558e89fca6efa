/* Reads the decimal mark off a file's first rows, and refuses to guess where 1.250 could be either. */
#include <string.h>

#include "base/spelling.h"
#include "base/unicode.h"
#include "data/csv/dialect.h"

enum { POINT, COMMA };

typedef struct {
    size_t sure[2];   /* numbers that only this mark explains */
    size_t either[2]; /* numbers such as 1,250, where it could group thousands */
    size_t small_wholes, others;
    size_t ambiguous_row[2];
} evidence;

static bool could_group_thousands(fl_cell cell, const char *mark) {
    const char *digits = cell.bytes + (cell.bytes[0] == '-' || cell.bytes[0] == '+');
    bool has_exponent = memchr(cell.bytes, 'e', cell.size) || memchr(cell.bytes, 'E', cell.size);
    return mark > digits && mark - digits <= 3 && *digits != '0' && cell.bytes + cell.size - mark == 4 &&
           !has_exponent;
}

static void weigh(evidence *column, fl_cell cell, size_t row) {
    double value;
    fl_cell_class class = fl_classify_loosely(cell, &value);
    if (class != FL_CELL_NUMBER) {
        column->others += class != FL_CELL_MISSING && class != FL_CELL_AMBIGUOUS;
        return;
    }
    const char *point = memchr(cell.bytes, '.', cell.size);
    const char *mark = point ? point : memchr(cell.bytes, ',', cell.size);
    int kind = point ? POINT : COMMA;
    if (!mark)
        column->small_wholes += fabs(value) < 1000;
    else if (!could_group_thousands(cell, mark))
        column->sure[kind]++;
    else if (column->either[kind]++ == 0)
        column->ambiguous_row[kind] = row;
}

static evidence weigh_column(const fl_chunk *chunk, const fl_layout *layout, size_t rows, size_t field) {
    evidence column = {0};
    for (size_t row = layout->data_row; row < rows; row++)
        if (fl_chunk_field_count(chunk, row) == layout->shape.fields)
            weigh(&column, fl_chunk_cell(chunk, row, field), row);
    size_t numbers = column.sure[POINT] + column.sure[COMMA] + column.either[POINT] + column.either[COMMA];
    return numbers + column.small_wholes >= column.others ? column : (evidence){0};
}

fitline_status fl_find_decimal_mark(const fl_chunk *chunk, const fl_layout *layout, size_t rows, char *mark,
                                    fitline_error *error) {
    char delimiter = chunk->scan.delimiter;
    *mark = '.';
    if (delimiter == ',' && !chunk->scan.has_quotes)
        return FITLINE_OK;
    evidence all = {0};
    fl_cell ambiguous = {0};
    size_t ambiguous_row = 0;
    for (size_t field = 0; field < layout->shape.fields; field++) {
        evidence column = weigh_column(chunk, layout, rows, field);
        for (int kind = POINT; kind <= COMMA; kind++) {
            all.sure[kind] += column.sure[kind];
            all.either[kind] += column.either[kind];
            if (column.either[kind] && column.small_wholes && !ambiguous.bytes) {
                ambiguous_row = column.ambiguous_row[kind];
                ambiguous = fl_chunk_cell(chunk, ambiguous_row, field);
            }
        }
    }
    /* Semicolons come from places where the comma is the decimal mark. */
    bool expects_commas = delimiter == ';' && (all.either[COMMA] || !all.either[POINT]);
    if (all.sure[POINT] || all.sure[COMMA] || delimiter != ';') {
        *mark = all.sure[COMMA] > all.sure[POINT] ? ',' : '.';
        return FITLINE_OK;
    }
    if (ambiguous.bytes)
        return fl_line_fail(chunk->source, fl_chunk_line_at(chunk, fl_chunk_row_start(chunk, ambiguous_row)),
                            error,
                            "\"%s\" could have a decimal mark or a thousands mark; say which with %s "
                            "or %s",
                            fl_show_bytes(ambiguous.bytes, ambiguous.size).text,
                            FL_OPTION(chunk->source->input.spelling, "decimal"),
                            FL_OPTION(chunk->source->input.spelling, "thousands"));
    *mark = expects_commas ? ',' : '.';
    return FITLINE_OK;
}
