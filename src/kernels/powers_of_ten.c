#include "kernels/kernels.h"

/* Each entry is a product of at most nine squares, which keeps its error under 2^-96. */
void fl_powers_of_ten_fill(fl_powers_of_ten *powers) {
    fl_dd_array table = {powers->hi - FL_LEAST_POWER, powers->lo - FL_LEAST_POWER};
    fl_dd_set(table, 0, fl_dd_of(1));
    fl_dd_set(table, 1, fl_dd_of(10));
    for (ptrdiff_t power = 1; power <= -FL_LEAST_POWER; power++) {
        size_t half = (size_t)power / 2;
        fl_dd value = fl_dd_multiply(fl_dd_get(table, half), fl_dd_get(table, (size_t)power - half));
        fl_dd inverse = fl_dd_divide(fl_dd_of(1), value);
        fl_dd_set(table, (size_t)power, value);
        table.hi[-power] = inverse.hi;
        table.lo[-power] = inverse.lo;
    }
}
