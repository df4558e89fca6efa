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
FL_INLINE void strip(const fl_spans *spans, size_t row, const fl_amount_form *form, int32_t *end,
                     bare_amount *out) {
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
    out->length = stop - start; /* comparisons give -1 */
    out->is_negative = is_signed;
    out->faults = faults;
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

/* A vector of cells on their way. */
typedef struct {
    int32_t end[LANES];
    bare_amount bare;
    words cell[WIDTH];
    decimal number;
} amount;

FL_INLINE void take_point(const char *text, const fl_amount_form *form, amount *a) {
    integers length = a->bare.length;
    words cell[WIDTH];
    load_last_words(text, a->end, WIDTH, cell);
    UNROLLED
    for (size_t w = 0; w < WIDTH; w++)
        cell[w] = last_bytes(cell[w] ^ EACH_BYTE('0'), length - 8 * (int64_t)w);
    lane_mask points;
    integers decimals = a->number.decimals = close_gap(cell, WIDTH, (uint8_t)form->decimal ^ '0', &points);
    integers has_point = (integers)where(points, ~(words){0}, (words){0});
    a->bare.length += has_point;
    a->number.faults = a->bare.faults |
                       (words)((a->bare.length <= 0) | (length > 8 * WIDTH) | (has_point & (decimals == 0)));
    UNROLLED
    for (size_t w = 0; w < WIDTH; w++)
        a->cell[w] = cell[w];
}

/* Returns a bit for each lane that it declined. */
FL_INLINE unsigned store_amount(amount *a, const fl_amount_form *form, const fl_powers_of_ten *powers,
                                double *values) {
    decimal *number = &a->number;
    read_digits(a->cell, WIDTH, number);
    number->is_negative = unequal_lanes((words)a->bare.is_negative, 0);
    number->decimals += form->is_percent ? PERCENT_DECIMALS : 0;
    number->faults |= (words)(number->decimals > MOST_DECIMALS);
    return store_decimal(values, number, round_short(number, WIDTH, NULL, powers));
}

/* In short loops, for the reason that numbers.c gives. Returns a bit for each cell that it declined. */
FL_INLINE uint64_t read_group(const fl_spans *spans, size_t from, const fl_amount_form *form,
                              const fl_powers_of_ten *powers, double *values) {
    amount all[GROUP / LANES];
    size_t vectors = (fl_min(GROUP, spans->count - from) + LANES - 1) / LANES;
    for (size_t v = 0; v < vectors; v++)
        strip(spans, from + v * LANES, form, all[v].end, &all[v].bare);
    for (size_t v = 0; v < vectors; v++)
        take_point(spans->text, form, &all[v]);
    for (amount *a = all; a < all + vectors && form->group_mark.size; a++)
        a->number.faults |=
            remove_group_marks(a->cell, a->number.decimals, &a->bare.length, form->group_mark);
    uint64_t failed = 0;
    for (size_t v = 0; v < vectors; v++)
        failed |= (uint64_t)store_amount(&all[v], form, powers, values + from + v * LANES) << v * LANES;
    return failed;
}

size_t FL_KERNEL(read_amounts)(const fl_spans *given, const fl_amount_form *given_form,
                               const fl_powers_of_ten *powers, double *values, uint64_t *declined) {
    const fl_spans spans = *given;
    const fl_amount_form form = *given_form;
    size_t gaps = 0;
    for (size_t from = 0; from < spans.count; from += GROUP)
        gaps += list_declined(&spans, from, read_group(&spans, from, &form, powers, values), declined);
    return gaps;
}
