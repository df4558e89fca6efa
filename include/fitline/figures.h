/* Figures and reports. Part of <fitline.h>. */
#ifndef FITLINE_FIGURES_H
#define FITLINE_FIGURES_H

#include "descent.h"
#include "results.h"
#include "simulate.h"

typedef struct fitline_figure fitline_figure; /* refers to nothing that it was built from */

typedef struct {
    double low, high; /* both 0: found automatically */
} fitline_range;

typedef enum {
    FITLINE_PLOT_USUAL, /* the rows with the fit; for many predictors, their partial effects too */
    FITLINE_PLOT_PARTIAL,
    FITLINE_PLOT_COEFFICIENTS,
    FITLINE_PLOT_EFFECTS /* the average marginal effects, which the model must have */
} fitline_plot_kind;

typedef struct {
    /* For a search, those of its one or two variables and then that of its value. Else those of the axes. */
    fitline_range ranges[3];
    const char *title; /* NULL: the formula or the expression */
    uint64_t seed;     /* picks the sample that is drawn when there are too many rows */
    fitline_run run;
    /* The panels to show, in order and with commas between: numbers from 1, or words of their titles.
     * NULL: all. */
    const char *panels;
    /* These three are for the axes of the first panel shown, and for the same axes in the others. */
    const char *labels[3]; /* NULL or "auto": the usual one */
    const char *log_axes;  /* such as "y" or "xy"; NULL: none */
    bool equal_axes;       /* a unit is as long up as across */
    bool without_bands;
    bool without_best;      /* of an objective: leave its minimum unmarked */
    fitline_plot_kind kind; /* of a fit */
} fitline_figure_options;

/* Reads "LOW:HIGH", or "auto". The ends may be dates. */
FITLINE_API fitline_status fitline_range_read(const char *text, fitline_range *range, fitline_error *error);

/* The rows of `data` with the model's line, curve or plane and its bands. Partial effects read it twice more.
 */
FITLINE_API fitline_status fitline_figure_of_fit(const fitline_model *model, fitline_data *data,
                                                 const fitline_figure_options *options, fitline_figure **out,
                                                 fitline_error *error);
/* The coefficient plot of one model or several. `terms` chooses and names its rows, as it does a table's. */
FITLINE_API fitline_status fitline_figure_of_models(const fitline_model *const *models, size_t count,
                                                    const fitline_table_options *terms,
                                                    const fitline_figure_options *options,
                                                    fitline_figure **out, fitline_error *error);
/* The rows alone: the response against the formula's predictors. `where` may be NULL. */
FITLINE_API fitline_status fitline_figure_of_data(const char *formula, fitline_data *data, const char *where,
                                                  const fitline_figure_options *options, fitline_figure **out,
                                                  fitline_error *error);
/* The scatter of the rows that fitline_simulate writes. */
FITLINE_API fitline_status fitline_figure_of_simulation(const fitline_simulation *simulation,
                                                        const fitline_figure_options *options,
                                                        fitline_figure **out, fitline_error *error);

/* These four evaluate an objective of one or two variables some thousands of times.
 *
 * The objective alone. */
FITLINE_API fitline_status fitline_figure_of_objective(fitline_objective *objective, bool maximize,
                                                       const fitline_figure_options *options,
                                                       fitline_figure **out, fitline_error *error);
/* Candidate points on their objective and, for a cost, their lines over the data. */
FITLINE_API fitline_status fitline_figure_of_points(fitline_objective *objective,
                                                    const fitline_points *points,
                                                    const fitline_figure_options *options,
                                                    fitline_figure **out, fitline_error *error);
/* The points of a grid, with the improving ones marked. */
FITLINE_API fitline_status fitline_figure_of_grid(const fitline_grid *grid,
                                                  const fitline_figure_options *options, fitline_figure **out,
                                                  fitline_error *error);
enum { FITLINE_MOST_COMPARED = 12 };
/* The steps of a descent, or of several on one objective. */
FITLINE_API fitline_status fitline_figure_of_descents(const fitline_descent *const *descents, size_t count,
                                                      const fitline_figure_options *options,
                                                      fitline_figure **out, fitline_error *error);

typedef enum {
    FITLINE_PICTURE_PNG,
    FITLINE_PICTURE_SVG,
    FITLINE_PICTURE_PDF,
    FITLINE_PICTURE_GIF,  /* animates the steps */
    FITLINE_PICTURE_HTML, /* one file that works offline, and animates the steps */
    FITLINE_PICTURE_JSON, /* the figure's own data */
    FITLINE_PICTURE_TEXT  /* for a terminal */
} fitline_picture_format;

enum {
    FITLINE_FEWEST_PIXELS = 200,
    FITLINE_MOST_PIXELS = 8000,
    FITLINE_FEWEST_COLUMNS = 40,
    FITLINE_MOST_COLUMNS = 160
};

/* HTML needs plotly.js and JSON needs nothing. The other formats start gnuplot, and wait for it. */
typedef struct {
    int width;           /* in pixels, or for text in columns; 0: the format's usual width */
    bool colour;         /* text only: use a terminal's colour codes */
    int threads;         /* GIF only: frames drawn at once; 0: the cores that the process may use */
    const char *gnuplot; /* the program; NULL: $FITLINE_GNUPLOT, or else gnuplot on the PATH */
    const char *plotly;  /* plotly.min.js; NULL: $FITLINE_PLOTLY, or else beside the program or library */
    bool (*progress)(void *context, int64_t done, int64_t total); /* as in fitline_run */
    void *progress_context;
} fitline_draw_options;

/* The format that the end of a file's name asks for. */
FITLINE_API fitline_status fitline_picture_format_of(const char *path, fitline_picture_format *format,
                                                     fitline_error *error);
FITLINE_API fitline_status fitline_figure_write(const fitline_figure *figure, fitline_picture_format format,
                                                const fitline_draw_options *options,
                                                const fitline_writer *writer, fitline_error *error);
/* Takes the format from the name, and replaces `path` whole or not at all. */
FITLINE_API fitline_status fitline_figure_save(const fitline_figure *figure, const char *path,
                                               const fitline_draw_options *options, fitline_error *error);
FITLINE_API void fitline_figure_destroy(fitline_figure *figure);

/* Saves a page with the model's equation, tables and warnings, its fit and its residuals. Reads `data` once.
 */
FITLINE_API fitline_status fitline_report_save(const fitline_model *model, fitline_data *data,
                                               const char *path, const fitline_figure_options *options,
                                               const fitline_draw_options *drawing, fitline_error *error);

#endif
