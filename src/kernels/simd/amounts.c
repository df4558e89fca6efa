/* Reads a column of amounts such as -$1,200.50, one in each lane. The sign and the symbols come off first,
 * and then the marks that group digits, which leaves a decimal as numbers.c reads it. */
#include "kernels/simd/decimal.h"

enum { WIDTH = 2, GROUP_DIGITS = 3, MOST_GROUP_MARKS = 4, PERCENT_DECIMALS = 2, MOST_DECIMALS = 15 };

typedef struct {
    integers length; /* of the digits and their marks */
    integers is_negative;
    words faults;
} bare_amount;

/* Sets `end` to where the digits end. */
FL_INLINE bare_amount strip(const fl_spans *spans, size_t row, const fl_amount_form *form, int32_t *end) {
    words head = load_words(spans->text, spans->begin + row, 1);
    words tail = load_words(spans->text - 8, spans->end + row, 1);
    integers is_bracketed = (head & 0xff) == '(', is_signed = is_bracketed | ((head & 0xff) == '-');
    head = choose(is_signed, head >> 8, head);
    words faults = differs_from(head, form->before);
    head >>= 8 * form->before.size;
    integers may_follow = ~is_signed & -(int64_t)(form->before.size > 0);
    is_bracketed |= may_follow & ((head & 0xff) == '(');
    is_signed |= is_bracketed | (may_follow & ((head & 0xff) == '-'));
    faults |= (words)(is_bracketed & (tail >> 56 != ')'));
    tail = choose(is_bracketed, tail << 8, tail);
    faults |= differs_from(tail >> 8 >> (56 - 8 * form->after.size), form->after);
    integers stop = load_offsets(spans->end + row) + is_bracketed - (int64_t)form->after.size;
    store_offsets(end, stop);
    integers start = load_offsets(spans->begin + row) - is_signed + (int64_t)form->before.size;
    return (bare_amount){stop - start, is_signed, faults}; /* comparisons give -1 */
}

/* The byte that has `place` bytes after it. */
FL_INLINE words byte_at(const words *cell, integers place) {
    return (shifted_down(cell[0], (7 - place) << 3) | shifted_down(cell[1], (15 - place) << 3)) & 0xff;
}

/* Takes out `size` bytes, after which `place` bytes stay where they are. */
FL_INLINE void close_up(words *cell, integers place, size_t size, integers lanes) {
    words kept_low = last_bytes(~(words){0}, place) | ~(words)lanes;
    words kept_high = last_bytes(~(words){0}, place - 8) | ~(words)lanes;
    words moved = cell[0] << 8 * size | cell[1] >> (64 - 8 * size);
    cell[0] = (cell[0] & kept_low) | (moved & ~kept_low);
    cell[1] = (cell[1] & kept_high) | (cell[1] << 8 * size & ~kept_high);
}

/* A number with any group mark must have all of them, and no zero in front. Other marks stay, as faults. */
FL_INLINE words remove_group_marks(words *cell, integers decimals, integers *length, fl_literal mark) {
    words faults = {0};
    integers is_grouped = {0}, place = decimals + GROUP_DIGITS;
    for (size_t marks = 0; marks < MOST_GROUP_MARKS; marks++, place += GROUP_DIGITS) {
        integers is_due = (marks == 0 ? ~(integers){0} : is_grouped) & (*length > place);
        if (!nonzero_lanes((words)is_due))
            break;
        integers is_there = is_due & (*length > place + (int64_t)mark.size);
        for (size_t i = 0; i < mark.size; i++)
            is_there &=
                byte_at(cell, place + (int64_t)(mark.size - 1 - i)) == ((mark.bytes >> 8 * i & 0xff) ^ '0');
        faults |= (words)(is_due & is_grouped & ~is_there);
        is_grouped |= is_there;
        close_up(cell, place, mark.size, is_there);
        *length -= is_there & (int64_t)mark.size;
    }
    return faults | (words)(is_grouped & (byte_at(cell, *length - 1) == 0));
}

/* Returns a bit for each lane that it declined. */
FL_INLINE unsigned read_amounts(const fl_spans *spans, size_t row, const fl_amount_form *form,
                                const fl_powers_of_ten *powers, double *values) {
    int32_t end[LANES];
    bare_amount bare = strip(spans, row, form, end);
    words cell[WIDTH];
    UNROLLED
    for (size_t w = 0; w < WIDTH; w++)
        cell[w] = last_bytes(load_words(spans->text - 8 * (w + 1), end, 1) ^ EACH_BYTE('0'),
                             bare.length - 8 * (int64_t)w);
    lane_mask points;
    decimal number = {.decimals = close_gap(cell, WIDTH, (uint8_t)form->decimal ^ '0', &points),
                      .is_negative = unequal_lanes((words)bare.is_negative, 0)};
    integers has_point = (integers)where(points, ~(words){0}, (words){0});
    integers length = bare.length + has_point;
    number.faults = bare.faults |
                    (words)((length <= 0) | (bare.length > 8 * WIDTH) | (has_point & (number.decimals == 0)));
    if (form->group_mark.size)
        number.faults |= remove_group_marks(cell, number.decimals, &length, form->group_mark);
    read_digits(cell, WIDTH, &number);
    number.decimals += form->is_percent ? PERCENT_DECIMALS : 0;
    number.faults |= (words)(number.decimals > MOST_DECIMALS);
    return store_decimal(values + row, &number, round_short(&number, WIDTH, NULL, powers));
}

size_t FL_KERNEL(read_amounts)(const fl_spans *given, const fl_amount_form *given_form,
                               const fl_powers_of_ten *powers, double *values, uint64_t *declined) {
    const fl_spans spans = *given;
    const fl_amount_form form = *given_form;
    size_t gaps = 0;
    for (size_t from = 0; from < spans.count; from += GROUP) {
        uint64_t failed = 0;
        for (size_t row = from; row < fl_min(from + GROUP, spans.count); row += LANES)
            failed |= (uint64_t)read_amounts(&spans, row, &form, powers, values) << (row - from);
        gaps += list_declined(&spans, from, failed, declined);
    }
    return gaps;
}
