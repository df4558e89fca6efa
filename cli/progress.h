/* A progress bar on standard error, shown only on a terminal and only for a long read. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "fitline.h"

/* Sets the run's progress callback, if standard error is a terminal. */
void cli_progress_attach(fitline_run *run);

/* Wipes the bar, if one is showing. Safe in a signal handler. */
void cli_progress_clear(void);

#endif
