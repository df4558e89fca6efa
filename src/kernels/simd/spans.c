/* Locates the cells of one column. */
#include "kernels/simd/text_vector.h"

/* By the first bytes of the spaces that data/cell.c trims. */
FL_INLINE integers starts_a_wide_space(integers byte) {
    return (byte == 0xc2) | ((byte | 1) == 0xe3) | (byte == 0xef);
}

FL_INLINE words words_at_field_ends(const fl_scan *scan, const int32_t *fields, ptrdiff_t distance) {
    int32_t ends[LANES];
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++)
        ends[lane] = scan->field_ends[fields[lane]];
    return load_words(scan->text + distance, ends, 1);
}

size_t FL_KERNEL(count_plain_rows)(const fl_scan *given, size_t first, size_t most, size_t width) {
    const fl_scan scan = *given;
    size_t count = 0;
    for (const int32_t *ends = scan.row_ends + first; count + LANES <= most; count += LANES, ends += LANES) {
        words start = words_at_field_ends(&scan, ends - 1, 1);
        integers byte = (integers)(choose((start & 0xff) == '"', start >> 8, start) & 0xff);
        words is_odd = (words)((byte <= '#') | starts_a_wide_space(byte) | (byte == scan.delimiter) |
                               (load_offsets(ends) - load_offsets(ends - 1) != (int64_t)width));
        /* Where spaces separate, one at the end of a short row would pass for its last field. */
        if (scan.delimiter == ' ') {
            words ending = words_at_field_ends(&scan, ends, -2);
            is_odd |= (words)((choose((ending >> 8 & 0xff) == '\r', ending, ending >> 8) & 0xff) <= ' ');
        }
        unsigned odd_rows = nonzero_lanes(is_odd);
        if (odd_rows)
            return count + (size_t)__builtin_ctz(odd_rows);
    }
    return count;
}

void FL_KERNEL(find_spans)(const int32_t *field_ends, const int32_t *before_row, size_t column,
                           fl_spans *spans) {
    int32_t *begin = spans->begin, *end = spans->end;
    for (size_t row = 0, count = spans->count; row < count; row += LANES) {
        words neighbours = load_words(field_ends + column, before_row + row, sizeof *field_ends);
        store_offsets(begin + row, (integers)neighbours + 1);
        store_offsets(end + row, (integers)(neighbours >> 32));
    }
}

/* How many of the first bytes are spaces. */
FL_INLINE integers leading_spaces(words text) {
    words others = ~bytes_equal(text, ' ');
    return sum_of_bytes(~others & (others - 1) & EACH_BYTE(1));
}

FL_INLINE void trim(const fl_spans spans, size_t row) {
    integers end = load_offsets(spans.end + row);
    integers begin =
        load_offsets(spans.begin + row) + leading_spaces(load_words(spans.text, spans.begin + row, 1));
    integers has_space_after = (load_words(spans.text - 8, spans.end + row, 1) >> 56 == ' ') & (end > begin);
    store_offsets(spans.begin + row, -larger(-begin, -end));
    store_offsets(spans.end + row, end + has_space_after); /* comparisons give -1 */
}

/* If the last byte is not the closing quote, that stays in the span, which is then no number. */
FL_INLINE void unquote(const fl_spans spans, size_t row) {
    integers begin = load_offsets(spans.begin + row), end = load_offsets(spans.end + row);
    integers is_quoted = ((load_words(spans.text, spans.begin + row, 1) & 0xff) == '"') & (end - begin >= 2);
    store_offsets(spans.begin + row, begin - is_quoted);
    store_offsets(spans.end + row, end + is_quoted);
}

void FL_KERNEL(unwrap)(fl_spans *spans, bool spaces, bool quotes) {
    const fl_spans given = *spans;
    for (size_t row = 0; spaces && row < given.count; row += LANES)
        trim(given, row);
    for (size_t row = 0; quotes && row < given.count; row += LANES)
        unquote(given, row);
}
