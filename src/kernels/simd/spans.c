/* Locates the cells of one column. */
#include "kernels/simd/text_vector.h"

/* By the first bytes of the spaces that table/cell.c trims. */
FL_INLINE integers is_no_wide_space(integers byte) {
    return (byte != 0xc2) & ((byte | 1) != 0xe3) & (byte != 0xef);
}

size_t FL_KERNEL(count_plain_rows)(const fl_scan *scan, size_t first, size_t most, size_t width) {
    const int32_t *row_ends = scan->row_ends + first;
    size_t count = 0;
    for (; count + LANES <= most; count += LANES) {
        int32_t before[LANES];
        store_offsets(before, (integers)load_words(scan->field_ends, row_ends + count - 1, sizeof *before));
        words start = load_words(scan->text + 1, before, 1);
        integers byte = (integers)(choose((start & 0xff) == '"', start >> 8, start) & 0xff);
        integers is_plain =
            (byte > '"') & is_no_wide_space(byte) & (byte != scan->delimiter) &
            (load_offsets(row_ends + count) - load_offsets(row_ends + count - 1) == (int64_t)width);
        /* Where spaces separate, one at the end of a short row would pass for its last field. */
        if (scan->delimiter == ' ') {
            words last = load_words(scan->field_ends - 1, row_ends + count, sizeof *before);
            store_offsets(before, (integers)(last >> 32));
            words ending = load_words(scan->text - 2, before, 1);
            is_plain &= (choose((ending >> 8 & 0xff) == '\r', ending, ending >> 8) & 0xff) > ' ';
        }
        unsigned others = nonzero_lanes((words)~is_plain);
        if (others)
            return count + (size_t)__builtin_ctz(others);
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

void FL_KERNEL(unwrap)(fl_spans *spans) {
    for (size_t row = 0; row < spans->count; row += LANES) {
        words head = load_words(spans->text, spans->begin + row, 1);
        words last = load_words(spans->text - 8, spans->end + row, 1) >> 56;
        integers begin = load_offsets(spans->begin + row);
        integers end = load_offsets(spans->end + row);
        integers spaces = leading_spaces(head);
        begin = -larger(-(begin + spaces), -end);
        words first = shifted_down(head, spaces << 3) & 0xff;
        /* Comparisons give -1. */
        integers is_quoted = (first == '"') & (last == '"') & (end - begin >= 2);
        integers has_space_after = (last == ' ') & (end > begin);
        store_offsets(spans->begin + row, begin - is_quoted);
        store_offsets(spans->end + row, end + is_quoted + has_space_after);
    }
}
