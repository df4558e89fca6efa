/* Locates the cells of one column. */
#include "kernels/simd/text_vector.h"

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
