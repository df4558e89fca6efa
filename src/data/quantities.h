/* Numbers as people write them: with grouped digits, brackets, a currency, a percent sign or a unit. */
#ifndef FL_DATA_QUANTITIES_H
#define FL_DATA_QUANTITIES_H

#include "data/cell.h"
#include "kernels/kernels.h"

/* The cell has its width folded. It stays a word unless it is, or is meant as, an amount. */
void fl_read_amount(const fl_notation *notation, fl_cell cell, fl_cell_reading *reading);

/* For a cell that is an amount: the form in which a kernel can read others like it, just as fl_read_cell
 * would. Returns false if there is none. */
bool fl_find_amount_form(const fl_notation *notation, fl_cell cell, fl_amount_form *form);

/* unit_names.c: whether the cell reads as a unit of measurement, such as kg, m/s, (thousands) or %. */
bool fl_is_unit_name(fl_cell cell);

#endif
