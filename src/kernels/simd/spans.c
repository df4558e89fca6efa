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

/* Four offsets for each of two rows, or where vectors are narrow, of one. */
#if defined(__AVX2__)
typedef int32_t quads __attribute__((vector_size(32)));
#else
typedef int32_t quads __attribute__((vector_size(16)));
#endif
enum { QUAD_ROWS = sizeof(quads) / sizeof(int32_t) };

FL_INLINE quads load_quads(const int32_t *field_ends, const int32_t *before_row) {
#if defined(__AVX2__)
    return (quads)_mm256_loadu2_m128i((const __m128i *)(field_ends + before_row[4]),
                                      (const __m128i *)(field_ends + before_row[0]));
#else
    quads value;
    memcpy(&value, field_ends + before_row[0], sizeof value);
    return value;
#endif
}

/* Interleaves the first halves of two quads, and their second halves. */
FL_INLINE void interleave(quads a, quads b, quads *first, quads *second) {
#if defined(__AVX2__)
    *first = (quads)_mm256_unpacklo_epi32((__m256i)a, (__m256i)b);
    *second = (quads)_mm256_unpackhi_epi32((__m256i)a, (__m256i)b);
#else
    *first = (quads){a[0], b[0], a[1], b[1]};
    *second = (quads){a[2], b[2], a[3], b[3]};
#endif
}

/* One load takes the four bounds of a row's three fields, and a transposition sorts them by column. */
void FL_KERNEL(find_spans)(const int32_t *field_ends, const int32_t *before_row, size_t column,
                           const fl_spans *spans) {
    int32_t *begins[FL_SPAN_COLUMNS], *ends[FL_SPAN_COLUMNS];
    for (size_t c = 0; c < FL_SPAN_COLUMNS; c++) {
        begins[c] = spans[c].begin;
        ends[c] = spans[c].end;
    }
    for (size_t row = 0, count = spans->count; row < count; row += QUAD_ROWS) {
        quads bounds[4], mixed[4];
        UNROLLED
        for (size_t i = 0; i < 4; i++)
            bounds[i] = load_quads(field_ends + column, before_row + row + i);
        interleave(bounds[0], bounds[2], &mixed[0], &mixed[1]);
        interleave(bounds[1], bounds[3], &mixed[2], &mixed[3]);
        interleave(mixed[0], mixed[2], &bounds[0], &bounds[1]);
        interleave(mixed[1], mixed[3], &bounds[2], &bounds[3]);
        UNROLLED
        for (size_t c = 0; c < FL_SPAN_COLUMNS; c++) {
            quads begin = bounds[c] + 1;
            memcpy(begins[c] + row, &begin, sizeof begin);
            memcpy(ends[c] + row, &bounds[c + 1], sizeof begin);
        }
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
