#include "data/layout/totals.h"

#include <string.h>

enum { FEWEST_SUMMED_ROWS = 3, NEIGHBOURS = 8, MOST_DECIMALS = 9 };

/* Of a sum in doubles, relative to its size. */
#define SUM_TOLERANCE 1e-9

static fl_end_row create_end_row(fl_arena *arena, size_t fields) {
    return (fl_end_row){.values = FL_NEW(arena, double, fields), .last_unit = FL_NEW(arena, double, fields)};
}

void fl_totals_init(fl_totals *totals, fl_arena *arena, size_t fields) {
    *totals = (fl_totals){.fields = fields, .sums = FL_NEW(arena, double, fields)};
    totals->first = create_end_row(arena, fields);
    totals->last = create_end_row(arena, fields);
}

void fl_totals_reset(fl_totals *totals) {
    totals->rows = 0;
    totals->has_numbers = totals->first.is_labelled = totals->last.is_labelled = false;
    memset(totals->sums, 0, totals->fields * sizeof *totals->sums);
}

bool fl_is_total_label(fl_cell cell) {
    static const char *const labels[] = {"total", "totals", "grand total", "sum",   "합계",
                                         "총계",  "합 계",  "총 계",       "총합계"};
    if (cell.size < 3 || (unsigned char)cell.bytes[0] < 'A')
        return false;
    cell.size -= cell.bytes[cell.size - 1] == ':';
    for (size_t i = 0; i < FL_COUNT(labels); i++)
        if (fl_cell_reads(cell, labels[i]))
            return true;
    return false;
}

static bool is_summed(const fl_field *field) {
    return field->kind == FL_NUMBER && !field->is_category;
}

static bool has_a_number(const fl_pass *pass, const fl_block *block, size_t row) {
    for (size_t f = 0; f < pass->field_count; f++)
        if (is_summed(&pass->fields[f]) && !isnan(block->cells[f].numbers[row]))
            return true;
    return false;
}

static int count_decimals(double value) {
    int decimals = 0;
    for (double scale = 1; decimals < MOST_DECIMALS && !isnan(value); decimals++, scale *= 10)
        if (nearbyint(value * scale) / scale == value)
            break;
    return decimals;
}

/* A total such as 1.00 does not show its decimals in its value, so the rows near it are asked. */
static double find_last_unit(const double *numbers, size_t rows, size_t row) {
    int decimals = count_decimals(numbers[row]);
    if (decimals == 0)
        for (size_t near = row - fl_min(row, NEIGHBOURS); near < fl_min(row + NEIGHBOURS, rows); near++)
            decimals = (int)fl_max((size_t)decimals, (size_t)count_decimals(numbers[near]));
    return decimals ? pow(10, -decimals) : 0;
}

static void note_end_row(fl_end_row *end, const fl_pass *pass, const fl_block *block, size_t row,
                         fl_find_total_label find_label) {
    end->is_labelled = find_label(block, row, &end->line);
    for (size_t f = 0; f < pass->field_count && end->is_labelled; f++) {
        const double *numbers = is_summed(&pass->fields[f]) ? block->cells[f].numbers : NULL;
        end->values[f] = numbers ? numbers[row] : NAN;
        end->last_unit[f] = numbers ? find_last_unit(numbers, block->rows, row) : 0;
    }
}

void fl_totals_add_block(fl_totals *totals, const fl_pass *pass, const fl_block *block,
                         fl_find_total_label find_label) {
    size_t first = 0, end = block->rows;
    while (end > 0 && !has_a_number(pass, block, end - 1))
        end--;
    if (end == 0)
        return;
    if (!totals->has_numbers) {
        while (!has_a_number(pass, block, first))
            first++;
        note_end_row(&totals->first, pass, block, first, find_label);
    }
    note_end_row(&totals->last, pass, block, end - 1, find_label);
    totals->has_numbers = true;
    totals->rows += (int64_t)(end - first);
    for (size_t f = 0; f < pass->field_count; f++)
        if (is_summed(&pass->fields[f]))
            totals->sums[f] += pass->kernels->sum_present(block->cells[f].numbers, block->rows);
}

static void copy_end_row(fl_end_row *into, const fl_end_row *from, size_t fields, int64_t first_line) {
    into->is_labelled = from->is_labelled;
    if (!from->is_labelled)
        return;
    into->line = from->line + first_line;
    memcpy(into->values, from->values, fields * sizeof *into->values);
    memcpy(into->last_unit, from->last_unit, fields * sizeof *into->last_unit);
}

void fl_totals_add(fl_totals *into, const fl_totals *from, int64_t first_line) {
    if (!from->has_numbers)
        return;
    if (!into->has_numbers)
        copy_end_row(&into->first, &from->first, into->fields, first_line);
    copy_end_row(&into->last, &from->last, into->fields, first_line);
    into->has_numbers = true;
    into->rows += from->rows;
    for (size_t field = 0; field < into->fields; field++)
        into->sums[field] += from->sums[field];
}

/* The sums hold the row itself, and the other end too, which may be the same totals again. */
static bool is_sum_of_others(const fl_totals *totals, const fl_end_row *end, int copies) {
    for (size_t field = 0; field < totals->fields; field++) {
        double value = end->values[field];
        /* A spreadsheet sums the cells before it rounds them for display. */
        double slack = SUM_TOLERANCE * fabs(value) + end->last_unit[field] * sqrt((double)totals->rows) / 2;
        if (fabs(totals->sums[field] - (copies + 1) * value) > slack)
            return false;
    }
    return true;
}

fitline_status fl_totals_check(const fl_totals *totals, int64_t *line, fitline_error *error) {
    if (totals->rows <= FEWEST_SUMMED_ROWS)
        return FITLINE_OK;
    const fl_end_row *first = &totals->first, *last = &totals->last;
    bool is_at_both_ends = first->is_labelled && last->is_labelled && is_sum_of_others(totals, first, 2) &&
                           is_sum_of_others(totals, last, 2);
    if (last->is_labelled && (is_at_both_ends || is_sum_of_others(totals, last, 1))) {
        *line = last->line;
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the last row is a total, the sums of the rows above it; delete that row");
    }
    if (first->is_labelled && is_sum_of_others(totals, first, 1)) {
        *line = first->line;
        return fl_fail(error, FITLINE_BAD_DATA,
                       "the first row is a total, the sums of the rows below it; delete that row");
    }
    return FITLINE_OK;
}
