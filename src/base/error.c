#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/unicode.h"

void fl_explain(fitline_error *error, const char *format, ...) {
    if (!error)
        return;
    /* An argument may be the message that this one replaces. */
    fitline_error fresh = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

bool fl_explain_errno(fitline_error *error, int code, const char *action, const char *path) {
    char reason[128];
    locale_t locale = fl_enter_c_locale();
    int failure = strerror_r(code, reason, sizeof reason); /* POSIX's; GNU's would give a pointer */
    if (failure != 0)
        snprintf(reason, sizeof reason, "error %d", code);
    fl_leave_c_locale(locale);
    fl_explain(error, "cannot %s %s: %s", action, fl_show_path(path).text, reason);
    if (error)
        error->system_code = code;
    return code == ENOMEM;
}
