/* Puts the calling thread in the C locale, around a call to a library that follows the program's. */
#ifndef FL_BASE_C_LOCALE_H
#define FL_BASE_C_LOCALE_H

#include <locale.h>

/* Returns what fl_leave_c_locale needs; 0 if memory ran out, and nothing has changed. */
static inline locale_t fl_enter_c_locale(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static inline void fl_leave_c_locale(locale_t previous) {
    if (previous)
        freelocale(uselocale(previous));
}

#endif
