/* Turns the cells of an array into codes of levels. A cell is known by its bytes, and spelled only once. */
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/digits.h"
#include "table/array.h"

enum { SECONDS_PER_DAY = 86400, MOST_INLINE_BYTES = 12 };

struct fl_coded_entry {
    int64_t serial;
    uint32_t code;
};

void fl_coder_init(fl_coder *coder, fl_arena *arena, fl_levels *levels) {
    *coder = (fl_coder){.arena = arena, .levels = levels};
    fl_level_cache_init(&coder->cache, arena);
}

/* Of 4 or 8 bytes. */
FL_INLINE int64_t integer_at(const fl_array *array, int64_t row) {
    int32_t narrow;
    int64_t wide;
    if (array->type->size == sizeof narrow) {
        memcpy(&narrow, fl_array_element(array, row), sizeof narrow);
        return narrow;
    }
    memcpy(&wide, fl_array_element(array, row), sizeof wide);
    return wide;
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
        int64_t begin = integer_at(array, row), end = integer_at(array, row + 1);
        if (end <= begin)
            return (fl_cell_key){0};
        return (fl_cell_key){(const char *)array->texts[0] + begin, (size_t)(end - begin),
                             (size_t)(integer_at(array, array->rows) - begin)};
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

/* In ISO form and UTC, with no more of the time than it has. */
static void spell_date(int64_t ticks, int64_t ticks_per_day, fl_text *text) {
    int64_t day = ticks / ticks_per_day - (ticks % ticks_per_day < 0);
    int64_t of_day = (ticks % ticks_per_day + ticks_per_day) % ticks_per_day;
    int64_t per_second = of_day ? ticks_per_day / SECONDS_PER_DAY : 1;
    time_t seconds = day * SECONDS_PER_DAY + of_day / per_second;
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

static void spell_long_integer(fl_cell_key key, bool is_negative, fl_text *text) {
    unsigned __int128 bits = is_negative ? ~(unsigned __int128)0 : 0;
    memcpy(&bits, key.bytes, key.size);
    char digits[40];
    size_t first = sizeof digits;
    for (bits = is_negative ? -bits : bits; bits; bits /= 10)
        digits[--first] = (char)('0' + bits % 10);
    fl_text_add(text, is_negative ? "-" : "");
    fl_text_add_bytes(text, digits + first, sizeof digits - first);
}

/* Adds nothing for a missing value. */
static void spell(const fl_array *array, int64_t row, fl_cell_key key, fl_text *text) {
    const fl_array_type *type = array->type;
    if (fl_holds_strings(type)) {
        fl_text_add_bytes(text, key.bytes, key.size);
        return;
    }
    double value;
    fl_array_numbers(array, row, 1, &value);
    if (type->encoding == FL_TRUTH_BYTES || type->encoding == FL_TRUTH_BITS)
        fl_text_add(text, value != 0 ? "TRUE" : "FALSE");
    else if (type->is_date && fabs(value) < INT32_MAX)
        spell_date(integer_at(array, row), (int64_t)type->unit, text);
    else if (fl_holds_long_integers(type) && fabs(value) >= 0x1p53)
        spell_long_integer(key, value < 0, text);
    else if (!isnan(value))
        fl_text_add(text, fl_show_number(value + 0.0, 0).text);
}

static fitline_status learn(fl_coder *coder, const fl_array *array, int64_t row, fl_cell_key key,
                            uint32_t *code, fitline_error *error) {
    if (fl_level_cache_search(&coder->cache, key.bytes, key.size, code))
        return FITLINE_OK;
    fl_text text = {0};
    spell(array, row, key, &text);
    coder->failed_row = row;
    fitline_status status = text.failed ? fl_no_memory(error) : FITLINE_OK;
    if (status == FITLINE_OK && text.size > 0)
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
