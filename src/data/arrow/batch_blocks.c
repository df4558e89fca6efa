/* Reads blocks out of batches. Contiguous doubles are used where they lie. */
#include <inttypes.h>
#include <math.h>

#include "base/csv_cell.h"
#include "base/narrow.h"
#include "base/spelling.h"
#include "base/unicode.h"
#include "base/vectors.h"
#include "data/arrow/string_cells.h"

enum { MOST_PREFETCHED_FIELDS = 256 };

typedef struct {
    fl_array array[2]; /* in the batch in hand */
    double *numbers;
    double *local_times; /* NULL unless they are wanted, and differ from the numbers */
    uint32_t *codes;
    fl_coder coder;
    fl_string_reader *strings; /* or NULL */
} field_reader;

struct fl_batch_reader {
    const fl_batch_pass *state;
    const fl_pass *pass;
    fl_block block;
    int64_t first_row;              /* of the block */
    int64_t batch_start, batch_end; /* of the batch in hand */
    field_reader *fields;
    fl_cells *cells;
    double *indices;
    const char **next_starts;
    fl_prefetch prefetch;
    fl_text copied_cell;
};

/* The rows of a block that one batch holds. */
typedef struct {
    int64_t in_batch;
    size_t in_block, rows;
} piece;

static void locate(const fl_block *block, size_t row, fitline_error *error) {
    const fl_batch_reader *reader = block->reader;
    fl_explain(error, "row %" PRId64 " (from 0): %s", reader->first_row + (int64_t)row, fl_message(error));
}

int64_t fl_batch_first_row(const fl_block *block) {
    return ((const fl_batch_reader *)block->reader)->first_row;
}

static const fl_batch *batch_of_row(const fl_batch_table *table, int64_t row) {
    size_t low = 0, high = table->batch_count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->batches[middle].end_row <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return &table->batches[low];
}

/* A time with a zone is written in UTC, and says so. A bare NA would be read back as missing. */
static void copy_cell(const fl_array *array, int64_t row, fl_text *cell, fl_text *out) {
    cell->size = 0;
    fl_text_add_element(cell, array, row);
    if (cell->size > 0 && fl_has_zone(array->type))
        fl_text_add(cell, strchr(fl_text_string(cell), ':') ? "Z" : " 00:00:00Z");
    if (strcmp(fl_text_string(cell), "NA") == 0)
        fl_text_add(out, "\"NA\"");
    else if (cell->size > 0)
        fl_text_add_csv_cell(out, cell->bytes, cell->size);
    out->failed |= cell->failed;
}

static void copy_row(const fl_block *block, size_t row, fl_text *out) {
    fl_batch_reader *reader = block->reader;
    const fl_batch_table *table = reader->state->table;
    int64_t in_table = reader->first_row + (int64_t)row;
    const fl_batch *batch = batch_of_row(table, in_table);
    for (size_t i = 0; i < reader->pass->copied_count; i++) {
        fl_array array[2];
        if (reader->pass->copied_columns[i] != FL_NO_COLUMN) {
            table->find_array(table, batch, reader->pass->copied_columns[i], array);
            copy_cell(array, in_table - batch->first_row, &reader->copied_cell, out);
        }
        fl_text_repeat(out, ',', 1);
    }
}

fl_batch_reader *fl_batch_reader_create(const fl_batch_pass *state, fl_arena *arena) {
    const fl_pass *pass = state->workers.pass;
    size_t count = pass->field_count, stride = state->workers.column_stride;
    fl_batch_reader *reader = FL_NEW(arena, fl_batch_reader, 1);
    double *numbers = fl_vector(arena, count * stride);
    if (arena->failed)
        return NULL;
    *reader = (fl_batch_reader){.state = state,
                                .pass = pass,
                                .fields = FL_NEW(arena, field_reader, count),
                                .cells = FL_NEW(arena, fl_cells, count),
                                .indices = FL_NEW(arena, double, stride),
                                .next_starts = FL_NEW(arena, const char *, count)};
    reader->block = (fl_block){.cells = reader->cells,
                               .prefetch = &reader->prefetch,
                               .locate = locate,
                               .copy_row = copy_row,
                               .reader = reader,
                               .spelling = fl_spelling_of(pass->run)};
    fl_text_attach(&reader->copied_cell, arena);
    for (size_t i = 0; i < count && !arena->failed; i++, numbers += stride) {
        size_t f = state->runs[0].fields[i];
        field_reader *field = &reader->fields[f];
        field->numbers = numbers;
        field->strings = fl_string_reader_create(arena, state->table, &pass->fields[f]);
        if (fl_needs_local_times(state->table, &pass->fields[f]) ||
            (field->strings && pass->fields[f].wants_local_times))
            reader->cells[f].local_times = field->local_times = FL_NEW(arena, double, stride);
        if (pass->fields[f].kind == FL_TEXT) {
            reader->cells[f].codes = field->codes = FL_NEW(arena, uint32_t, stride);
            fl_coder_init(&field->coder, arena, pass->fields[f].levels);
        }
    }
    return reader;
}

const fl_string_reader *fl_batch_reader_strings(const fl_batch_reader *reader, size_t field) {
    return reader->fields ? reader->fields[field].strings : NULL;
}

static void take_batch(fl_batch_reader *reader, int64_t row) {
    const fl_batch_table *table = reader->state->table;
    const fl_batch *batch = batch_of_row(table, row);
    reader->batch_start = batch->first_row;
    reader->batch_end = batch->end_row;
    for (size_t f = 0; f < reader->pass->field_count; f++)
        table->find_array(table, batch, reader->pass->fields[f].column, reader->fields[f].array);
}

/* Names the row and the column before the message so far. */
static fitline_status fail_in_cell(const fl_batch_reader *reader, size_t f, size_t row,
                                   fitline_error *error) {
    const char *name = reader->state->table->data.columns[reader->pass->fields[f].column].name;
    return fl_block_fail(&reader->block, row, error, "in column '%s', %s", fl_show(name).text,
                         fl_message(error));
}

static fitline_status read_indices(const fl_batch_reader *reader, size_t f, piece p, fitline_error *error) {
    const fl_array *array = reader->fields[f].array;
    double entries = (double)array->entries->rows;
    fl_array_numbers(array, p.in_batch, p.rows, reader->indices);
    for (size_t row = 0; row < p.rows; row++)
        if (reader->indices[row] < 0 || reader->indices[row] >= entries) {
            fl_explain(error, "the index is outside its dictionary");
            return fail_in_cell(reader, f, p.in_block + row, error);
        }
    return FITLINE_OK;
}

static fitline_status read_codes(const fl_batch_reader *reader, size_t f, piece p, fitline_error *error) {
    field_reader *field = &reader->fields[f];
    const fl_array *entries = field->array->entries;
    uint32_t *codes = field->codes + p.in_block;
    if (entries)
        FL_TRY(read_indices(reader, f, p, error));
    fitline_status status =
        entries ? fl_code_entries(&field->coder, entries, reader->batch_end, reader->indices, p.rows, codes,
                                  error)
                : fl_code_cells(&field->coder, field->array, p.in_batch, p.rows, codes, error);
    if (status == FITLINE_OK && field->strings)
        return fl_count_string_codes(field->strings, codes, p.rows, reader->first_row + (int64_t)p.in_block,
                                     error);
    if (status != FITLINE_BAD_DATA)
        return status;
    int64_t row = field->coder.failed_row - (entries ? 0 : p.in_batch);
    return fail_in_cell(reader, f, p.in_block + (size_t)row, error);
}

/* After the numbers, and the indices of a dictionary, were read. */
static void localize(const fl_batch_reader *reader, size_t f, piece p) {
    const field_reader *field = &reader->fields[f];
    const fl_array *entries = field->array->entries;
    const fl_zone *zone = reader->state->zones[f];
    double *times =
        memcpy(field->local_times + p.in_block, field->numbers + p.in_block, p.rows * sizeof *times);
    if (!entries)
        fl_array_localize(field->array, zone, p.in_batch, p.rows, times);
    for (size_t row = 0; entries && row < p.rows; row++)
        if (!isnan(times[row]))
            fl_array_localize(entries, zone, (int64_t)reader->indices[row], 1, &times[row]);
}

static fitline_status convert(const fl_batch_reader *reader, size_t f, piece p, fitline_error *error) {
    const fl_array *array = reader->fields[f].array;
    double *out = reader->fields[f].numbers + p.in_block;
    if (array->entries) {
        FL_TRY(read_indices(reader, f, p, error));
        for (size_t row = 0; row < p.rows; row++) {
            out[row] = NAN;
            if (!isnan(reader->indices[row]))
                fl_array_numbers(array->entries, (int64_t)reader->indices[row], 1, &out[row]);
        }
    } else {
        fl_array_numbers(array, p.in_batch, p.rows, out);
    }
    if (reader->fields[f].local_times)
        localize(reader, f, p);
    if (reader->pass->fields[f].is_category &&
        fl_holds_long_integers(array->entries ? array->entries->type : array->type))
        for (size_t row = 0; row < p.rows; row++)
            if (fabs(out[row]) >= 0x1p53 && !reader->state->has_long_codes[f])
                reader->state->has_long_codes[f] = true;
    return FITLINE_OK;
}

static fitline_status parse_strings(const fl_batch_reader *reader, size_t f, piece p, fitline_error *error) {
    const field_reader *field = &reader->fields[f];
    const fl_array *entries = field->array->entries;
    if (entries)
        FL_TRY(read_indices(reader, f, p, error));
    for (size_t i = 0, row = p.in_block; i < p.rows; i++, row++) {
        fl_cell_key string = {0};
        if (!entries)
            string = fl_array_string(field->array, p.in_batch + (int64_t)i);
        else if (!isnan(reader->indices[i]))
            string = fl_array_string(entries, (int64_t)reader->indices[i]);
        FL_TRY(fl_read_string_number(field->strings, string, reader->first_row + (int64_t)row,
                                     &field->numbers[row],
                                     field->local_times ? &field->local_times[row] : NULL, error));
    }
    return FITLINE_OK;
}

static fitline_status read_numbers(const fl_batch_reader *reader, const fl_field_run *run, piece p,
                                   fitline_error *error) {
    const field_reader *first = &reader->fields[run->fields[0]];
    const fl_array *array = first->array;
    for (size_t i = 0; i < run->count; i++)
        reader->cells[run->fields[i]].numbers = reader->fields[run->fields[i]].numbers;
    if (first->strings)
        return parse_strings(reader, run->fields[0], p, error);
    if (!fl_array_is_plain(array))
        return convert(reader, run->fields[0], p, error);
    const void *values = fl_array_element(array, p.in_batch);
    bool are_floats = array->type->size == sizeof(float);
    if (!are_floats && array->stride == 1 && p.rows == reader->block.rows)
        reader->cells[run->fields[0]].numbers = values;
    else
        reader->pass->kernels->gather_columns(values, are_floats, array->stride, p.rows, run->count,
                                              first->numbers + p.in_block,
                                              reader->state->workers.column_stride);
    return FITLINE_OK;
}

/* The level of a float 0.2 is 0.2, as it is in a file. Narrow floats are never read in place. */
static void name_narrow_levels(const fl_batch_reader *reader) {
    for (size_t f = 0; f < reader->pass->field_count; f++)
        if (reader->pass->fields[f].is_category && reader->pass->fields[f].kind == FL_NUMBER)
            fl_restore_decimals(fl_narrow_bits(reader->fields[f].array->type), reader->block.rows,
                                reader->fields[f].numbers);
}

/* Lets the sums of this block hide the wait for the next one, if the cache has room for both. */
static void plan_prefetch(fl_batch_reader *reader, int64_t row) {
    const fl_batch_pass *state = reader->state;
    fl_prefetch *plan = &reader->prefetch;
    size_t rows = state->workers.block_rows;
    *plan = (fl_prefetch){.starts = reader->next_starts};
    if (reader->pass->field_count > MOST_PREFETCHED_FIELDS || row + (int64_t)rows > reader->batch_end)
        return;
    for (const fl_field_run *run = state->runs; run < state->runs + state->run_count; run++) {
        const fl_array *array = reader->fields[run->fields[0]].array;
        if (!array->values || (size_t)array->stride != run->count)
            continue;
        size_t bytes = rows * array->type->size;
        plan->bytes = fl_max(plan->bytes, fl_min(bytes, rows * sizeof(double)));
        for (size_t i = 0; i < run->count; i++)
            reader->next_starts[plan->count++] =
                fl_array_element(array, row - reader->batch_start) + i * bytes;
    }
}

fitline_status fl_batch_read(fl_batch_reader *reader, int64_t first_row, size_t rows, const fl_block **block,
                             fitline_error *error) {
    const fl_batch_pass *state = reader->state;
    reader->first_row = first_row;
    reader->block.rows = rows;
    *block = &reader->block;
    for (piece p = {0}; p.in_block < rows; p.in_block += p.rows) {
        int64_t row = first_row + (int64_t)p.in_block;
        if (row >= reader->batch_end)
            take_batch(reader, row);
        p.in_batch = row - reader->batch_start;
        p.rows = fl_min(rows - p.in_block, (size_t)(reader->batch_end - row));
        for (const fl_field_run *run = state->runs; run < state->runs + state->run_count; run++)
            FL_TRY(reader->pass->fields[run->fields[0]].kind == FL_TEXT
                       ? read_codes(reader, run->fields[0], p, error)
                       : read_numbers(reader, run, p, error));
    }
    for (size_t f = 0; state->table->data.copied && f < reader->pass->field_count; f++) {
        const double *local_times = state->table->data.copied[reader->pass->fields[f].column].local_times;
        if (local_times)
            reader->cells[f].local_times = local_times + first_row;
    }
    name_narrow_levels(reader);
    plan_prefetch(reader, first_row + (int64_t)(rows * fl_max(reader->pass->block_step, 1)));
    return FITLINE_OK;
}
