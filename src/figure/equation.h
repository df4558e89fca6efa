/* A fitted model, written out. */
#ifndef FL_EQUATION_H
#define FL_EQUATION_H

#include "base/text.h"

/* Appends "y = 1.5 + 2 × x − 3 × g[b]" in users' text, with no more than `most_terms` of the terms. */
void fl_text_add_equation(fl_text *text, const fitline_model *model, size_t response, size_t most_terms);

#endif
