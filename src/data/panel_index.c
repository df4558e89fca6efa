#include "data/panel_index.h"

#include <math.h>
#include <stdlib.h>

#include "platform/files.h"

#define NO_KEY UINT64_MAX /* of a row that lacks its unit or its time */

enum { MOST_BYTES_IN_MEMORY = 64 << 20, MOST_SLOTS_PER_ROW = 6 };

static const uint64_t HASH_MULTIPLIER = 0x9e3779b97f4a7c15u;
/* Whole numbers that span less than this need no look-up. Keys must stay well short of NO_KEY. */
static const double WIDEST_UNITS = 0x1p24, WIDEST_TIMES = 0x1p36, MOST_KEYS = 0x1p62;
/* The same day of any two months, or their ends, are within this many days of whole mean months apart. */
static const double MEAN_MONTH = 365.2425 / 12, MONTH_SLACK = 4.5;

typedef struct {
    fl_arena *arena, scratch;
    const fl_stored_columns *stored;
    fl_panel_index *index;
    double key_count;
    fitline_error *error;
} builder;

/* Numbers each row's value in one column, from 0. */
typedef struct {
    const fl_cells *cells;
    double least, step; /* of whole numbers, which `distinct` does not list */
    fl_names distinct;
    uint64_t *numbers; /* for each level or distinct value; NULL: its own place */
    uint64_t count;
} numbering;

typedef struct {
    double value; /* or a level's declared rank */
    const char *name;
    size_t place;
} time_value;

static fitline_status allocate(builder *b, size_t bytes, void **out) {
    if (bytes > MOST_BYTES_IN_MEMORY)
        return fl_map_temporary(b->arena, bytes, "keep the panel's index in", out, b->error);
    *out = fl_arena_written(b->arena, bytes, 1);
    return fl_arena_status(b->arena, b->error);
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Whether the values are whole and span less than `widest`. Their step is the greatest that reaches all. */
static bool number_whole_values(const double *values, size_t count, double widest, numbering *n) {
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    if (!(least <= most && most - least < widest))
        return false;
    uint64_t step = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t distance = isnan(values[i]) ? 0 : (int64_t)(values[i] - least);
        if (islessgreater((double)distance, values[i] - least))
            return false;
        step = step == 1 ? 1 : common_divisor(step, (uint64_t)distance);
    }
    n->least = least;
    n->step = step ? (double)step : 1;
    n->count = (uint64_t)((most - least) / n->step) + 1;
    return true;
}

static fitline_status list_distinct(builder *b, numbering *n) {
    for (size_t row = 0; row < b->stored->rows; row++) {
        double value = n->cells->numbers[row] + 0.0;
        if (!isnan(value) && fl_names_add(&n->distinct, &value, sizeof value) == FL_NO_NAME)
            return fl_no_memory(b->error);
    }
    n->count = n->distinct.count;
    return FITLINE_OK;
}

static int by_value_then_name(const void *first, const void *second) {
    const time_value *a = first, *b = second;
    return a->value == b->value ? strcmp(a->name, b->name) : a->value < b->value ? -1 : 1;
}

/* Dates that are whole months apart count in months, so that a month that no unit has is still a gap. */
static void count_in_months(const time_value *sorted, double *months, numbering *n) {
    size_t count = n->count;
    for (size_t i = 0; i < count; i++) {
        double days = sorted[i].value - sorted[0].value;
        months[i] = rint(days / MEAN_MONTH);
        if (fabs(days - months[i] * MEAN_MONTH) > MONTH_SLACK || (i > 0 && months[i] == months[i - 1]))
            return;
    }
    numbering whole = {0};
    if (!number_whole_values(months, count, WIDEST_TIMES, &whole))
        return;
    for (size_t i = 0; i < count; i++)
        n->numbers[sorted[i].place] = (uint64_t)(months[i] / whole.step);
    n->count = whole.count;
}

/* Makes each distinct time the period after the one before it. */
static fitline_status order_times(builder *b, fl_levels *levels, bool is_dated, numbering *n) {
    time_value *times = FL_NEW(&b->scratch, time_value, n->count);
    double *months = FL_NEW(&b->scratch, double, n->count);
    n->numbers = FL_NEW(&b->scratch, uint64_t, n->count);
    FL_TRY(fl_arena_status(&b->scratch, b->error));
    for (size_t i = 0; i < n->count; i++) {
        times[i] = (time_value){.name = levels ? fl_levels_names(levels)[i].text : "", .place = i};
        if (levels)
            times[i].value = (double)fl_levels_rank(levels, times[i].name);
        else
            memcpy(&times[i].value, n->distinct.entries[i].text, sizeof(double));
    }
    qsort(times, n->count, sizeof *times, by_value_then_name);
    for (size_t i = 0; i < n->count; i++)
        n->numbers[times[i].place] = i;
    if (is_dated && !levels)
        count_in_months(times, months, n);
    return FITLINE_OK;
}

static fitline_status number_column(builder *b, size_t place, bool is_time, bool is_dated, numbering *n) {
    fl_levels *levels = b->stored->fields[place].levels;
    *n = (numbering){.cells = &b->stored->cells[place], .distinct.arena = &b->scratch};
    if (levels)
        n->count = fl_levels_count(levels);
    else if (!is_dated && number_whole_values(n->cells->numbers, b->stored->rows,
                                              is_time ? WIDEST_TIMES : WIDEST_UNITS, n))
        return FITLINE_OK;
    else
        FL_TRY(list_distinct(b, n));
    return is_time ? order_times(b, levels, is_dated, n) : FITLINE_OK;
}

FL_INLINE uint64_t number_of(const numbering *n, size_t row) {
    const fl_cells *cells = n->cells;
    if (cells->codes ? cells->codes[row] == FL_NO_LEVEL : isnan(cells->numbers[row]))
        return NO_KEY;
    double value = cells->codes ? 0 : cells->numbers[row] + 0.0;
    if (n->step > 0)
        return (uint64_t)(int64_t)((value - n->least) / n->step);
    uint32_t place = cells->codes ? cells->codes[row] : fl_names_find(&n->distinct, &value, sizeof value);
    return n->numbers ? n->numbers[place] : place;
}

/* Appends the column's numbers to the keys, as a digit of base `base`. */
static fitline_status extend_keys(builder *b, const numbering *n, uint64_t base) {
    b->key_count *= (double)base;
    if (b->key_count > MOST_KEYS)
        return fl_fail(b->error, FITLINE_BAD_DATA,
                       "the units and times of the panel have too many combinations; number the periods");
    uint64_t *keys = b->index->keys;
    for (size_t row = 0; row < b->stored->rows; row++) {
        uint64_t number = number_of(n, row);
        keys[row] = keys[row] == NO_KEY || number == NO_KEY ? NO_KEY : keys[row] * base + number;
    }
    return FITLINE_OK;
}

/* With no times, a row's period is the number of its unit's rows above it. */
static fitline_status count_periods(builder *b) {
    fl_panel_index *index = b->index;
    fl_names units = {.arena = &b->scratch};
    uint32_t *counts = NULL;
    size_t capacity = 0;
    for (uint64_t *key = index->keys; key < index->keys + index->rows; key++) {
        if (*key == NO_KEY)
            continue;
        uint32_t unit = fl_names_add(&units, key, sizeof *key);
        if (unit == FL_NO_NAME || !FL_RESERVE(&b->scratch, counts, capacity, units.count))
            return fl_no_memory(b->error);
        *key = (uint64_t)unit << 32 | counts[unit]++;
        index->periods = fl_max(index->periods, counts[unit]);
    }
    for (uint64_t *key = index->keys; key < index->keys + index->rows; key++)
        if (*key != NO_KEY)
            *key = (*key >> 32) * 2 * index->periods + (uint32_t)*key;
    b->key_count = 2 * (double)units.count * (double)index->periods;
    return FITLINE_OK;
}

static fitline_status make_keys(builder *b, const fl_panel_columns *columns) {
    numbering n;
    for (size_t i = 0; i < columns->unit_count; i++) {
        FL_TRY(number_column(b, columns->places[i], false, false, &n));
        FL_TRY(extend_keys(b, &n, n.count));
    }
    if (!columns->has_time)
        return count_periods(b);
    FL_TRY(number_column(b, columns->places[columns->unit_count], true, columns->is_dated, &n));
    b->index->periods = n.count;
    return extend_keys(b, &n, 2 * n.count);
}

/* The slot that has the key's row, or else the empty one where it would go. */
FL_INLINE uint32_t *slot_of(const fl_panel_index *index, uint64_t key) {
    if (index->hash_shift == 0)
        return &index->table[key < index->table_size ? key : index->table_size];
    size_t slot = key * HASH_MULTIPLIER >> index->hash_shift;
    while (index->table[slot] && index->keys[index->table[slot] - 1] != key)
        slot = (slot + 1) & (index->table_size - 1);
    return &index->table[slot];
}

static fitline_status build(builder *b, const fl_panel_columns *columns, size_t *repeated_row) {
    fl_panel_index *index = b->index;
    if (index->rows >= INT32_MAX)
        return fl_fail(b->error, FITLINE_BAD_DATA, "a panel has more rows than the limit of %d", INT32_MAX);
    void *room = NULL;
    FL_TRY(allocate(b, index->rows * sizeof *index->keys, &room));
    index->keys = room;
    FL_TRY(make_keys(b, columns));
    index->table_size = (size_t)b->key_count;
    if (b->key_count > MOST_SLOTS_PER_ROW * (double)index->rows) {
        index->hash_shift = __builtin_clzll(index->rows) - 1;
        index->table_size = (size_t)1 << (64 - index->hash_shift);
    }
    FL_TRY(allocate(b, (index->table_size + 1) * sizeof *index->table, &room));
    index->table = room;
    for (size_t row = 0; row < index->rows; row++) {
        if (index->keys[row] == NO_KEY)
            continue;
        uint32_t *slot = slot_of(index, index->keys[row]);
        if (*slot) {
            *repeated_row = row;
            return fl_fail(
                b->error, FITLINE_BAD_DATA,
                "an earlier row has the same %s, so it is not clear which a lag should take; remove "
                "one, or name columns that tell them apart",
                columns->unit_count ? "unit and time" : "time");
        }
        *slot = (uint32_t)row + 1;
    }
    return FITLINE_OK;
}

fitline_status fl_panel_index_create(fl_stored_columns *stored, const fl_panel_columns *columns,
                                     fl_panel_index *index, size_t *repeated_row, fitline_error *error) {
    *index = (fl_panel_index){.rows = stored->rows};
    if (stored->rows == 0 || (columns->unit_count == 0 && !columns->has_time))
        return FITLINE_OK;
    builder b = {.arena = &stored->arena, .stored = stored, .index = index, .key_count = 1, .error = error};
    fitline_status status = build(&b, columns, repeated_row);
    fl_arena_free(&b.scratch);
    return status;
}

void fl_find_earlier_rows(const fl_panel_index *index, int lag, const size_t *rows, size_t count,
                          size_t *out) {
    uint64_t back = (uint64_t)(int64_t)lag; /* a lead wraps round */
    bool is_in_reach = (uint64_t)abs(lag) < index->periods;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i];
        out[i] = FL_NO_ROW;
        if (row >= index->rows)
            continue;
        if (!index->keys && row - back < index->rows)
            out[i] = row - back;
        else if (index->keys && is_in_reach && index->keys[row] != NO_KEY)
            out[i] = (size_t)*slot_of(index, index->keys[row] - back) - 1;
    }
}
