/* Reads a column's numbers and dates. A kernel takes the cells of the form that the column has shown, and
 * gives just what fl_read_cell would; that reads the rest. */
#include "data/amount_form.h"
#include "data/csv/sub_block.h"
#include "data/dates.h"
#include "data/notation.h"

static bool is_declined(const fl_sub_block *s, size_t row) {
    return s->reader->declined[row / 64] >> row % 64 & 1;
}

/* Returns how many cells it left without a value. */
static size_t run_kernel(const fl_sub_block *s, double *values) {
    fl_csv_reader *reader = s->reader;
    const fl_kernels *kernels = reader->chunk.kernels;
    const fl_csv_column *column = s->column;
    const fl_powers_of_ten *powers = &reader->job->table->powers;
    fl_find_spans(s);
    if (column->has_spaces || column->has_quotes)
        kernels->unwrap(&reader->spans, column->has_spaces, column->has_quotes);
    if (column->has_spaces && column->has_quotes)
        kernels->unwrap(&reader->spans, true, false);
    const fl_csv_form *form = column->form;
    if (form && form->class == FL_CELL_DATE)
        return kernels->read_dates(&reader->spans, &form->date, powers, values, reader->declined);
    if (form)
        return kernels->read_amounts(&reader->spans, &form->amount, powers, values, reader->declined);
    /* While the decimal mark is not known, a line end stands for it, since no cell holds one. */
    fl_number_syntax syntax = {(char)(s->notation->decimal ? s->notation->decimal : '\n'),
                               column->has_exponents, powers};
    return kernels->read_numbers(&reader->spans, &syntax, values, reader->declined);
}

/* No form takes a long number, or an exponent. */
static bool suits_plain_kernel(fl_cell number) {
    return number.size > 2 * sizeof(uint64_t) || memchr(number.bytes, 'e', number.size) ||
           memchr(number.bytes, 'E', number.size);
}

static bool learn_form(const fl_sub_block *s, size_t row) {
    fl_csv_column *column = s->column;
    fl_cell cell = fl_sub_block_cell(s, row);
    fl_cell_reading reading;
    fl_read_field_cell(s->field, s->described, s->notation, cell, &reading);
    if (!isfinite(reading.value) || reading.class == FL_CELL_WORD)
        return false;
    if (reading.class == FL_CELL_NUMBER && suits_plain_kernel(cell)) {
        bool had_form = column->form;
        column->form = NULL;
        return had_form;
    }
    fl_csv_form form = {.class = reading.class};
    memcpy(form.symbol, reading.symbol, sizeof form.symbol);
    if (reading.class == FL_CELL_DATE ? !fl_find_date_form(s->notation->date_order, cell, &form.date)
                                      : !fl_find_amount_form(s->notation, cell, &form.amount))
        return false;
    if (!column->own_form && !(column->own_form = FL_NEW(s->reader->chunk.arena, fl_csv_form, 1)))
        return false;
    *column->own_form = form;
    column->form = column->own_form;
    return true;
}

/* When the kernel declines several cells, looks at one for a reason. Returns whether to try again. */
static bool learn_from_declined(const fl_sub_block *s, size_t gaps, bool *has_tried_form) {
    const fl_csv_reader *reader = s->reader;
    fl_csv_column *column = s->column;
    uint64_t declined = reader->declined[0];
    if ((declined & (declined - 1)) == 0)
        return false;
    size_t row = (size_t)__builtin_ctzll(declined);
    const char *bytes = reader->spans.text + reader->spans.begin[row];
    size_t size = (size_t)(reader->spans.end[row] - reader->spans.begin[row]);
    if (!column->has_spaces && (bytes[0] == ' ' || bytes[size - 1] == ' '))
        return column->has_spaces = true;
    if (!column->has_quotes && bytes[0] == '"')
        return column->has_quotes = true;
    if (!column->has_exponents && (memchr(bytes, 'e', size) || memchr(bytes, 'E', size)))
        return column->has_exponents = true;
    if (*has_tried_form || (column->form && 8 * gaps < s->count))
        return false;
    *has_tried_form = true;
    return learn_form(s, row);
}

/* Takes a value back from the kernel, for fl_read_cell to read. */
static void decline(const fl_sub_block *s, size_t row, size_t *gaps) {
    *gaps += !is_declined(s, row);
    s->reader->declined[row / 64] |= (uint64_t)1 << row % 64;
}

/* The kernels know nothing of --na, nor that a double cannot tell long codes apart. */
static void decline_special_values(const fl_sub_block *s, const double *values, size_t *gaps) {
    const fl_spans *spans = &s->reader->spans;
    for (size_t row = 0; row < s->count && s->notation->missing_count; row++) {
        fl_cell cell = {spans->text + spans->begin[row], (size_t)(spans->end[row] - spans->begin[row]),
                        false};
        if (!isnan(values[row]) &&
            (fl_is_missing_value(s->notation, values[row]) || fl_is_declared_missing(s->notation, cell)))
            decline(s, row, gaps);
    }
    for (size_t row = 0; row < s->count && s->field->is_category; row++)
        if (fabs(values[row]) >= 0x1p53)
            decline(s, row, gaps);
}

/* The first cell with each symbol is read again, to be kept as an example. */
static void decline_example(const fl_sub_block *s, const double *values, size_t *gaps) {
    const char *symbol = s->column->form ? s->column->form->symbol : "";
    if (!*symbol && s->type_counts->has_unmarked && !s->described->symbol[0])
        return;
    size_t row = 0;
    while (row < s->count && (isnan(values[row]) || is_declined(s, row) || (!*symbol && values[row] == 0)))
        row++;
    if (row == s->count)
        return;
    s->type_counts->has_unmarked |= !*symbol;
    if (fl_lacks_symbol(s->type_counts, s->described, symbol))
        decline(s, row, gaps);
}

static void find_local_times(const fl_sub_block *s, const double *values) {
    fl_csv_reader *reader = s->reader;
    const fl_csv_form *form = s->column->form;
    double *times = memcpy(s->column->local_times + s->first_row, values, s->count * sizeof *values);
    if (!form || form->class != FL_CELL_DATE || form->date.zone == 0)
        return;
    fl_date_form local = form->date;
    local.zone = 0;
    reader->chunk.kernels->read_dates(&reader->spans, &local, &reader->job->table->powers, times,
                                      reader->declined);
}

static fitline_status read_declined(const fl_sub_block *s, size_t row, double *value, fitline_error *error) {
    fl_cell_reading reading;
    s->type_counts->counts[FL_CELL_MISSING]--;
    bool is_wanted = fl_count_number(s->type_counts, s->field, s->described, s->notation,
                                     fl_sub_block_cell(s, row), &reading);
    *value = reading.value;
    if (s->column->local_times)
        s->column->local_times[s->first_row + row] = reading.local_time;
    if (fl_may_be_settled(s->notation, reading.class)) {
        *s->doubt = (fl_doubt){reading.class, s->place};
        return FITLINE_BAD_DATA; /* which ends the task; the pass resolves the doubt, and goes on */
    }
    if (!is_wanted)
        return FITLINE_OK;
    fl_example example = fl_sub_block_example(s, row, &reading);
    return fl_note_number(s->type_counts, s->field, s->described, &example, *value, error);
}

fitline_status fl_read_sub_block_numbers(const fl_sub_block *s, fitline_error *error) {
    double *values = s->column->numbers + s->first_row;
    bool has_tried_form = false;
    size_t gaps;
    do
        gaps = run_kernel(s, values);
    while (gaps && learn_from_declined(s, gaps, &has_tried_form));
    const fl_csv_form *form = s->column->form;
    if (s->column->local_times)
        find_local_times(s, values);
    decline_special_values(s, values, &gaps);
    decline_example(s, values, &gaps);
    s->type_counts->counts[form ? form->class : FL_CELL_NUMBER] += (int64_t)(s->count - gaps);
    s->type_counts->counts[FL_CELL_MISSING] += (int64_t)gaps;
    for (size_t group = 0; gaps && group * 64 < s->count; group++)
        for (uint64_t declined = s->reader->declined[group]; declined; declined &= declined - 1) {
            size_t row = group * 64 + (size_t)__builtin_ctzll(declined);
            FL_TRY(read_declined(s, row, &values[row], error));
        }
    return fl_arena_status(s->reader->chunk.arena, error);
}
