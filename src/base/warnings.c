#include "base/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void fl_warn(fl_warnings *warnings, const char *format, ...) {
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fl_names_add(warnings, message, strlen(message));
}

void fl_warnings_add_all(fl_warnings *into, const fl_warnings *from) {
    for (size_t i = 0; i < from->count; i++)
        fl_names_add(into, from->entries[i].text, from->entries[i].size);
}
