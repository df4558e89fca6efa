/* Two cells, a line each. The kernels learn a form from the first, and any value that they then give the
 * second must be the scalar reader's. The last byte picks the notation. */
#include <math.h>
#include <stdlib.h>

#include "data/amount_form.h"
#include "data/dates.h"

enum { MOST_BYTES = 128, SPAN_ROOM = 64 };

static void compare(const fl_notation *notation, fl_cell model, const char *symbol, const fl_spans *spans,
                    const fl_powers_of_ten *powers) {
    fl_amount_form amount;
    fl_date_form date;
    bool is_date = strcmp(symbol, FL_DATE_SYMBOL) == 0;
    if (is_date ? !fl_find_date_form(notation->date_order, model, &date)
                : !fl_find_amount_form(notation, model, &amount))
        return;
    fl_cell_reading want;
    fl_read_cell(notation, fl_cell_of(spans->text, (size_t)spans->end[0]), &want);
    for (size_t set = 0; fl_kernels_available(set); set++) {
        double values[SPAN_ROOM];
        uint64_t declined;
        if (is_date)
            fl_kernels_available(set)->read_dates(spans, &date, powers, values, &declined);
        else
            fl_kernels_available(set)->read_amounts(spans, &amount, powers, values, &declined);
        if (!isnan(values[0]) && (values[0] != want.value || strcmp(symbol, want.symbol) != 0))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static fl_powers_of_ten powers;
    if (powers.hi[0] == 0)
        fl_powers_of_ten_fill(&powers);
    const uint8_t *line_end = size > 1 && size <= MOST_BYTES ? memchr(bytes, '\n', size - 1) : NULL;
    if (!line_end)
        return 0;
    size_t choice = bytes[--size];
    const fl_notation notation = {.decimal = choice % 2 ? ',' : '.',
                                  .date_order = (fitline_date_order)(choice / 2 % 4),
                                  .doubts_commas = choice % 16 == 8,
                                  .thousands = choice >= 240 ? " " : NULL};
    fl_cell model = fl_cell_of((const char *)bytes, (size_t)(line_end - bytes));
    char text[MOST_BYTES + 2 * FL_TEXT_MARGIN] = {0};
    int32_t begin[SPAN_ROOM] = {0}, end[SPAN_ROOM] = {(int32_t)(bytes + size - line_end - 1)};
    memcpy(text + FL_TEXT_MARGIN, line_end + 1, (size_t)end[0]);
    fl_cell_reading reading;
    fl_read_cell(&notation, model, &reading);
    if (isfinite(reading.value))
        compare(&notation, model, reading.symbol, &(fl_spans){text + FL_TEXT_MARGIN, begin, end, 1}, &powers);
    return 0;
}
