/* Numbers as people write them: with grouped digits, brackets, a currency, a percent sign or a unit. */
#ifndef FL_DATA_QUANTITIES_H
#define FL_DATA_QUANTITIES_H

#include "data/cell.h"

/* The cell has its width folded. It stays a word unless it is, or is meant as, an amount. */
void fl_read_amount(const fl_notation *notation, fl_cell cell, fl_cell_reading *reading);

/* unit_names.c: whether the cell reads as a unit of measurement, such as kg, m/s, (thousands) or %. */
bool fl_is_unit_name(fl_cell cell);

#endif
