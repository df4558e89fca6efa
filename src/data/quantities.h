/* Recognises amounts that are not plain numbers, so that they never turn into categories. */
#ifndef FL_DATA_QUANTITIES_H
#define FL_DATA_QUANTITIES_H

#include "data/cell.h"

typedef struct {
    fl_cell unit;
    bool has_fraction;
} fl_measure;

/* Ambiguous, money, a measure or a word. `measure` may be NULL. */
fl_cell_class fl_quantity_class(fl_cell cell, fl_measure *measure);

#endif
