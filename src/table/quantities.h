/* Recognises amounts that are not plain numbers, so that they never turn into categories. */
#ifndef FL_QUANTITIES_H
#define FL_QUANTITIES_H

#include "table/cell.h"

typedef struct {
    fl_cell unit;
    bool has_fraction;
} fl_measure;

/* Doubtful, money, a measure or a word. `measure` may be NULL. */
fl_cell_class fl_quantity_class(fl_cell cell, fl_measure *measure);

#endif
