/* Learns from one cell how a column writes its amounts. */
#ifndef FL_DATA_AMOUNT_FORM_H
#define FL_DATA_AMOUNT_FORM_H

#include "data/cell.h"
#include "kernels/kernels.h"

/* For a cell that is an amount: the form in which a kernel can read others like it, just as fl_read_cell
 * would. Returns false if there is none. */
bool fl_find_amount_form(const fl_notation *notation, fl_cell cell, fl_amount_form *form);

#endif
