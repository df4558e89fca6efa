/* Turns the cells of an array into codes of levels. A cell is known by its bytes, and spelled only once. */
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/calendar.h"
#include "base/digits.h"
#include "base/narrow.h"
#include "data/arrow/array.h"
#include "data/cell.h"

enum { MOST_INLINE_BYTES = 12, MOST_INTEGER_BYTES = 32, MOST_INTEGER_DIGITS = 78 };

struct fl_coded_entry {
    int64_t serial;
    uint32_t code;
};

void fl_coder_init(fl_coder *coder, fl_arena *arena, fl_levels *levels) {
    *coder = (fl_coder){.arena = arena, .levels = levels};
    fl_level_cache_init(&coder->cache, arena);
}

/* A view is a size, and then the text if it is short; else a prefix, a buffer and an offset in that. */
FL_INLINE fl_cell_key key_of_view(const fl_array *array, int64_t row) {
    const char *view = fl_array_element(array, row);
    uint32_t words[4];
    memcpy(words, view, sizeof words);
    if (words[0] <= MOST_INLINE_BYTES)
        return (fl_cell_key){view + sizeof *words, words[0],
                             (size_t)(array->rows - row) * sizeof words - sizeof *words};
    return (fl_cell_key){(const char *)array->texts[words[2]] + words[3], words[0],
                         (size_t)array->text_sizes[words[2]] - words[3]};
}

FL_INLINE fl_cell_key key_at(const fl_array *array, fl_encoding encoding, int64_t row) {
    static const char truths[32] = {0, 1};
    if (encoding == FL_STRING_VIEWS)
        return key_of_view(array, row);
    if (encoding == FL_OFFSET_STRINGS) {
        int64_t begin = fl_array_integer(array, row), end = fl_array_integer(array, row + 1);
        if (end <= begin)
            return (fl_cell_key){0};
        return (fl_cell_key){(const char *)array->texts[0] + begin, (size_t)(end - begin),
                             (size_t)(fl_array_integer(array, array->rows) - begin)};
    }
    if (encoding == FL_C_STRINGS) {
        const char *text = *(const char *const *)fl_array_element(array, row);
        return (fl_cell_key){text, text ? strlen(text) : 0, 0};
    }
    if (encoding == FL_TRUTH_BITS)
        return (fl_cell_key){truths + fl_bit(array->truths, row), 1, sizeof truths - 1};
    if (encoding == FL_NULLS)
        return (fl_cell_key){0};
    size_t size = array->type->size;
    return (fl_cell_key){fl_array_element(array, row), size,
                         array->stride == 1 ? (size_t)(array->rows - row) * size : 0};
}

fl_cell_key fl_array_string(const fl_array *array, int64_t row) {
    return fl_array_is_null(array, row) ? (fl_cell_key){0} : key_at(array, array->type->encoding, row);
}

void fl_text_add_date(fl_text *text, int64_t ticks, int64_t ticks_per_day) {
    int64_t day = ticks / ticks_per_day - (ticks % ticks_per_day < 0);
    int64_t of_day = (ticks % ticks_per_day + ticks_per_day) % ticks_per_day;
    int64_t per_second = of_day ? ticks_per_day / FL_SECONDS_PER_DAY : 1;
    time_t seconds = day * FL_SECONDS_PER_DAY + of_day / per_second;
    struct tm t;
    gmtime_r(&seconds, &t);
    fl_text_format(text, "%04d-%02d-%02d", t.tm_year + 1900, t.tm_mon + 1, t.tm_mday);
    if (of_day)
        fl_text_format(text, " %02d:%02d:%02d", t.tm_hour, t.tm_min, t.tm_sec);
    if (of_day % per_second)
        fl_text_add(text, ".");
    for (int64_t rest = of_day % per_second; rest; rest = 10 * rest % per_second)
        fl_text_format(text, "%" PRId64, 10 * rest / per_second);
}

/* Divides an integer of several words, the least first, by 10. Returns the remainder. */
static int take_last_digit(uint32_t *words, size_t count) {
    uint64_t rest = 0;
    while (count-- > 0) {
        uint64_t part = rest << 32 | words[count];
        words[count] = (uint32_t)(part / 10);
        rest = part % 10;
    }
    return (int)rest;
}

/* All the digits of a two's complement integer over 10^scale, which is 1 or more in magnitude. */
static void spell_long_number(fl_cell_key key, bool is_negative, int scale, fl_text *text) {
    uint32_t words[MOST_INTEGER_BYTES / sizeof(uint32_t)];
    size_t count = key.size / sizeof *words;
    memcpy(words, key.bytes, key.size);
    for (size_t i = 0, carry = 1; i < count && is_negative; i++) {
        words[i] = ~words[i] + (uint32_t)carry;
        carry &= words[i] == 0;
    }
    char digits[MOST_INTEGER_DIGITS];
    for (size_t i = sizeof digits; i-- > 0;)
        digits[i] = (char)('0' + take_last_digit(words, count));
    size_t first = 0, end = sizeof digits, point = end - (size_t)(scale > 0 ? scale : 0);
    while (digits[first] == '0')
        first++;
    while (end > point && digits[end - 1] == '0')
        end--;
    fl_text_add(text, is_negative ? "-" : "");
    fl_text_add_bytes(text, digits + first, point - first);
    fl_text_add(text, end > point ? "." : "");
    fl_text_add_bytes(text, digits + point, end - point);
    for (; scale < 0; scale++)
        fl_text_add(text, "0");
}

/* Adds nothing for a missing value. */
static void spell(const fl_array *array, int64_t row, fl_cell_key key, fl_text *text) {
    const fl_array_type *type = array->type;
    if (fl_holds_strings(type)) {
        fl_text_add_bytes(text, key.bytes, key.size);
        return;
    }
    if (type->frequency.unit != FL_NO_PERIODS) {
        fl_text_add_period(text, type->frequency, fl_array_integer(array, row));
        return;
    }
    double value;
    fl_array_numbers(array, row, 1, &value);
    fl_restore_decimals(fl_narrow_bits(type), 1, &value);
    if (type->encoding == FL_TRUTH_BYTES || type->encoding == FL_TRUTH_BITS)
        fl_text_add(text, value != 0 ? "TRUE" : "FALSE");
    else if (type->is_date && fabs(value) < INT32_MAX)
        fl_text_add_date(text, fl_array_integer(array, row), (int64_t)type->unit);
    else if (fl_holds_long_integers(type) && fabs(value) >= 0x1p53)
        spell_long_number(key, value < 0, type->scale, text);
    else if (!isnan(value))
        fl_text_add(text, fl_show_number(value + 0.0, 0).text);
}

void fl_text_add_element(fl_text *text, const fl_array *array, int64_t row) {
    if (!fl_array_is_null(array, row))
        spell(array, row, key_at(array, array->type->encoding, row), text);
}

static bool is_gap_among_truths(const fl_coder *coder, const fl_text *text) {
    return fl_levels_unifies_truths(coder->levels) &&
           fl_is_mark_of_missing(fl_cell_of(text->bytes, text->size));
}

static fitline_status learn(fl_coder *coder, const fl_array *array, int64_t row, fl_cell_key key,
                            uint32_t *code, fitline_error *error) {
    if (fl_level_cache_search(&coder->cache, key.bytes, key.size, code))
        return FITLINE_OK;
    fl_text text = {0};
    spell(array, row, key, &text);
    coder->failed_row = row;
    fitline_status status = text.failed ? fl_no_memory(error) : FITLINE_OK;
    if (status == FITLINE_OK && text.size > 0 && !is_gap_among_truths(coder, &text))
        status = fl_levels_add(coder->levels, text.bytes, text.size, code, error);
    fl_text_free(&text);
    FL_TRY(status);
    return fl_level_cache_add(&coder->cache, key.bytes, key.size, *code, error);
}

FL_INLINE fitline_status code_cells(fl_coder *coder, const fl_array *array, fl_encoding encoding,
                                    int64_t first, size_t count, uint32_t *restrict codes,
                                    fitline_error *error) {
    bool has_nulls = fl_array_has_nulls(array);
    fl_cell_key keys[FL_KEY_BATCH];
    for (size_t done = 0; done < count; done += FL_KEY_BATCH) {
        size_t size = fl_min(FL_KEY_BATCH, count - done);
        int64_t start = first + (int64_t)done;
        for (size_t i = 0; i < size; i++) {
            int64_t row = start + (int64_t)i;
            keys[i] =
                has_nulls && fl_array_is_null(array, row) ? (fl_cell_key){0} : key_at(array, encoding, row);
        }
        fl_level_cache_find_keys(&coder->cache, keys, size, codes + done);
        for (size_t i = 0; i < size; i++)
            if (codes[done + i] == FL_UNSEEN && keys[i].size > 0)
                FL_TRY(learn(coder, array, start + (int64_t)i, keys[i], &codes[done + i], error));
    }
    return FITLINE_OK;
}

/* The common encodings get a loop of their own. */
fitline_status fl_code_cells(fl_coder *coder, const fl_array *array, int64_t first, size_t count,
                             uint32_t *codes, fitline_error *error) {
    fl_encoding encoding = array->type->encoding;
    if (encoding == FL_OFFSET_STRINGS)
        return code_cells(coder, array, FL_OFFSET_STRINGS, first, count, codes, error);
    if (encoding == FL_STRING_VIEWS)
        return code_cells(coder, array, FL_STRING_VIEWS, first, count, codes, error);
    return code_cells(coder, array, encoding, first, count, codes, error);
}

/* An entry is looked up when a row first names it, so one that no row names is never a level. */
fitline_status fl_code_entries(fl_coder *coder, const fl_array *entries, int64_t serial,
                               const double *indices, size_t count, uint32_t *codes, fitline_error *error) {
    if (!FL_RESERVE(coder->arena, coder->entries, coder->entry_capacity, (size_t)entries->rows))
        return fl_no_memory(error);
    for (size_t row = 0; row < count; row++) {
        codes[row] = FL_NO_LEVEL;
        if (isnan(indices[row]))
            continue;
        int64_t index = (int64_t)indices[row];
        struct fl_coded_entry *entry = &coder->entries[index];
        if (entry->serial != serial) {
            fitline_status status = fl_code_cells(coder, entries, index, 1, &entry->code, error);
            coder->failed_row = (int64_t)row;
            FL_TRY(status);
            entry->serial = serial;
        }
        codes[row] = entry->code;
    }
    return FITLINE_OK;
}
