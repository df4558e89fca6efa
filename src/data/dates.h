/* Dates and times in cells, as days since 1970. A time with no zone is taken as UTC. */
#ifndef FL_DATA_DATES_H
#define FL_DATA_DATES_H

#include "data/cell.h"
#include "kernels/kernels.h"

/* The cell has its width folded. Returns whether it is, or is meant as, a date; if not, `reading` is as it
 * was.
 */
bool fl_read_date(fitline_date_order order, fl_cell cell, fl_cell_reading *reading);

/* Reads text that is a date whatever the order of day and month, such as 2024-03-09 or 9 March 2024. */
bool fl_read_plain_date(const char *bytes, size_t size, double *days);

/* For a cell that is a date: the form in which a kernel can read others like it, just as fl_read_date would.
 * Returns false if there is none. */
bool fl_find_date_form(fitline_date_order order, fl_cell cell, fl_date_form *form);

#endif
