/* Options by name, from the one table that the command, its manual and Python use. Part of <fitline.h>. */
#ifndef FITLINE_OPTIONS_H
#define FITLINE_OPTIONS_H

#include "descent.h"
#include "figures.h"
#include "predict.h"
#include "results.h"
#include "simulate.h"

/* A `command` is a subcommand's name, such as "fit" or "descend", or "read" for the options of files. */

typedef enum {
    FITLINE_OPTION_FLAG,
    FITLINE_OPTION_TEXT,
    FITLINE_OPTION_CHOICE, /* one of the words of `value`, as in "a|b|c", in any letter case */
    FITLINE_OPTION_NUMBER,
    FITLINE_OPTION_COUNT,
    FITLINE_OPTION_OUTPUT /* the path of a file to write */
} fitline_option_type;

typedef struct {
    const char *name; /* without the dashes */
    char keyword[32]; /* in Python, where the flag "no-NAME" is NAME=False */
    fitline_option_type type;
    const char *value; /* what stands for its value in a manual; NULL for a flag */
    const char *help;
    const char *section; /* the heading that it shares with other commands; NULL for the command's own */
    bool may_repeat;
    bool is_presentation; /* it says what to print, save or draw, for which Python has methods */
} fitline_option;

/* Describes the options of a command, or of all if that is NULL, section by section. False for an index past
 * the last. */
FITLINE_API bool fitline_option_at(const char *command, size_t index, fitline_option *out);

/* What the caller is asked to do with a result. */
typedef struct {
    bool json, quiet;
    const char *save, *save_moments, *residuals, *fixed_effects, *report;
    const char *plot, *plot_title, *compare;
    fitline_texts plot_ranges;
    int plot_width;
    fitline_figure_options figure; /* without the ranges and the title */
} fitline_presentation;

/* The options as the library's functions take them. */
typedef struct {
    fitline_run run;
    uint64_t seed;
    fitline_csv_options reading;
    fitline_fit_options fit;
    bool needs_rows; /* the fit may take more than the one pass that gathers moments */
    fitline_predict_options predict;
    fitline_table_options table;
    fitline_cost_options cost;       /* without `validation` */
    const char *validate;            /* its file */
    fitline_descent_options descent; /* without `start` and `log` */
    const char *start;               /* these three are read once there is an objective */
    fitline_texts at, grid;
    bool explain, no_search;
    fitline_simulation simulation; /* without the definitions */
    fitline_presentation presentation;
} fitline_settings;

typedef struct fitline_options fitline_options;

FITLINE_API fitline_status fitline_options_create(const char *command, fitline_spelling spelling,
                                                  fitline_options **out, fitline_error *error);
/* Copies `text`, which is NULL for a flag. A repeat adds to the option, or is refused if it has one value. */
FITLINE_API fitline_status fitline_options_set(fitline_options *options, const char *name, const char *text,
                                               fitline_error *error);
FITLINE_API fitline_status fitline_options_set_number(fitline_options *options, const char *name,
                                                      double value, fitline_error *error);
/* The text that was last given: "" for a flag, and NULL if none was. */
FITLINE_API const char *fitline_options_get(const fitline_options *options, const char *name);

/* Refuses options that do not go together, and completes the settings, each of whose runs becomes `run`
 * with the threads and the spelling of the options. `run` may be NULL. */
FITLINE_API fitline_status fitline_options_check(fitline_options *options, const fitline_run *run,
                                                 fitline_error *error);
/* Complete once they are checked. They live as long as the options. */
FITLINE_API const fitline_settings *fitline_options_settings(const fitline_options *options);
FITLINE_API void fitline_options_destroy(fitline_options *options);

#endif
