/* Options that must outlive the call that gave them. */
#ifndef FL_OPTIONS_COPY_H
#define FL_OPTIONS_COPY_H

#include "base/memory.h"

/* A copy whose texts and lists are in `arena`, where a failure is recorded. It goes by the table, so no
 * option can be forgotten. The method's name and the run are not options, and are still borrowed. */
fitline_fit_options fl_copy_fit_options(fl_arena *arena, const fitline_fit_options *options);

#endif
