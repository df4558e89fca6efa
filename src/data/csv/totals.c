#include "data/csv/totals.h"

#include <string.h>

enum { FEWEST_SUMMED_ROWS = 3 };

void fl_totals_init(fl_totals *totals, fl_arena *arena, size_t fields) {
    *totals = (fl_totals){.fields = fields,
                          .sums = FL_NEW(arena, double, fields),
                          .values = FL_NEW(arena, double, fields),
                          .last_unit = FL_NEW(arena, double, fields)};
}

void fl_totals_reset(fl_totals *totals) {
    totals->rows = 0;
    totals->is_labelled = false;
    memset(totals->sums, 0, totals->fields * sizeof *totals->sums);
}

bool fl_has_total_label(const fl_chunk *chunk, size_t row) {
    static const char *const labels[] = {"total", "totals", "grand total", "sum",
                                         "합계",  "총계",   "합 계",       "총 계"};
    for (size_t field = 0, count = fl_chunk_field_count(chunk, row); field < count; field++) {
        fl_cell cell = fl_chunk_cell(chunk, row, field);
        if (cell.size < 3 || (unsigned char)cell.bytes[0] < 'A')
            continue;
        cell.size -= cell.bytes[cell.size - 1] == ':';
        for (size_t i = 0; i < FL_COUNT(labels); i++)
            if (fl_cell_reads(cell, labels[i]))
                return true;
    }
    return false;
}

void fl_totals_note_value(fl_totals *totals, size_t field, const fl_notation *notation, fl_cell cell) {
    fl_classify(notation, cell, &totals->values[field]);
    const char *mark = cell.size ? memchr(cell.bytes, notation->decimal, cell.size) : NULL;
    totals->last_unit[field] = mark ? pow(10, (double)(mark + 1 - cell.bytes) - (double)cell.size) : 0;
}

void fl_totals_add(fl_totals *into, const fl_totals *from, int64_t first_line) {
    if (from->rows == 0)
        return;
    into->rows += from->rows;
    into->is_labelled = from->is_labelled;
    into->line = from->line + first_line;
    for (size_t field = 0; field < into->fields; field++) {
        into->sums[field] += from->sums[field];
        into->values[field] = from->values[field];
        into->last_unit[field] = from->last_unit[field];
    }
}

fitline_status fl_totals_check(const fl_totals *totals, const fl_source *source, fitline_error *error) {
    if (!totals->is_labelled || totals->rows <= FEWEST_SUMMED_ROWS)
        return FITLINE_OK;
    size_t matches = 0;
    for (size_t field = 0; field < totals->fields; field++) {
        double value = totals->values[field];
        if (isnan(value))
            continue;
        /* A spreadsheet sums the cells before it rounds them for display. */
        double slack = 1e-9 * fabs(value) + totals->last_unit[field] * sqrt((double)totals->rows) / 2;
        if (fabs(totals->sums[field] - 2 * value) > slack)
            return FITLINE_OK;
        matches++;
    }
    if (matches == 0)
        return FITLINE_OK;
    return fl_line_fail(source, totals->line, error,
                        "the last row is a total, the sums of the rows above it; delete that row");
}
