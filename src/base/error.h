/* Reporting a failure to the caller. */
#ifndef FL_ERROR_H
#define FL_ERROR_H

#include "fitline.h"

#define FL_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define FL_INLINE static inline __attribute__((always_inline))
#define FL_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function unless `call` succeeds. */
#define FL_TRY(call)                                                                                         \
    do {                                                                                                     \
        const fitline_status tried_ = (call);                                                                \
        if (tried_ != FITLINE_OK)                                                                            \
            return tried_;                                                                                   \
    } while (0)

/* Pass users' text through fl_show, and doubles through fl_show_number: %g follows the locale. */
FL_PRINTF(2) void fl_explain(fitline_error *error, const char *format, ...);
/* Returns whether the reason is a lack of memory. */
bool fl_explain_errno(fitline_error *error, int code, const char *action, const char *path);

/* The message so far, to build a longer one on. */
static inline const char *fl_message(const fitline_error *error) {
    return error ? error->message : "";
}

/* Writes the message and yields the status. A macro, so that analysers see which status it yields. */
#define fl_fail(error, status, ...) (fl_explain(error, __VA_ARGS__), (status))
#define fl_no_memory(error) fl_fail(error, FITLINE_NO_MEMORY, "out of memory")
/* "cannot ACTION PATH: the system's reason" */
#define fl_fail_errno(error, code, action, path)                                                             \
    (fl_explain_errno(error, code, action, path) ? FITLINE_NO_MEMORY : FITLINE_IO)

#endif
