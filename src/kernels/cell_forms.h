/* How the cells of a column are written, learnt from one of them, so that a kernel can read the others. */
#ifndef FL_KERNELS_CELL_FORMS_H
#define FL_KERNELS_CELL_FORMS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Up to eight bytes of text, the first lowest. */
typedef struct {
    uint64_t bytes;
    size_t size;
} fl_literal;

/* Returns whether the text fits. */
static inline bool fl_make_literal(const char *text, size_t size, fl_literal *literal) {
    *literal = (fl_literal){.size = size};
    if (size > 0 && size <= sizeof literal->bytes)
        memcpy(&literal->bytes, text, size);
    return size <= sizeof literal->bytes;
}

/* Digits between two literals, which a minus or brackets may make negative: -$1,200.50, $-5, (12.5 kg). */
typedef struct {
    fl_literal before, after; /* of at most six and seven bytes */
    fl_literal group_mark;    /* may be empty; a cell need not use it */
    char decimal;
    bool is_percent;
} fl_amount_form;

typedef enum {
    FL_YEAR,
    FL_MONTH,
    FL_DAY,
    FL_HOUR,
    FL_MINUTE,
    FL_SECOND,
    FL_FRACTION,
    FL_HALF_DAY, /* AM or PM */
    FL_DATE_ROLES,
    FL_SHORT_MONTH_NAME = FL_DATE_ROLES,
    FL_MONTH_NAME,
    FL_NO_ROLE
} fl_date_role;

/* One part of a date, and the text after it. Together they take at most eight bytes. */
typedef struct {
    fl_date_role role;
    int fewest, most;   /* digits */
    bool is_lower_case; /* am and pm */
    fl_literal after;
} fl_date_step;

typedef struct {
    fl_date_step steps[12];
    size_t count;
    int zone; /* seconds ahead of UTC */
} fl_date_form;

#endif
