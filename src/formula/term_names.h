/* The name of a term or a coefficient, such as log(x):g[b], taken apart. */
#ifndef FL_FORMULA_TERM_NAMES_H
#define FL_FORMULA_TERM_NAMES_H

#include "base/error.h"
#include "base/limits.h"

typedef struct {
    const char *text; /* not zero-terminated */
    size_t size;
    size_t label_size; /* less any level or degree in square brackets */
} fl_name_piece;

/* What stands between the colons that are outside brackets and quotes. */
typedef struct {
    fl_name_piece pieces[FL_MAX_INTERACTION];
    size_t count;
} fl_split_name;

fl_split_name fl_split_term_name(const char *name);

/* The length of the start of `text` that spells `name`, or 0. Spaces, backquotes and the order of its pieces
 * do not matter. */
size_t fl_spelt_length(const char *text, const char *name);

#endif
