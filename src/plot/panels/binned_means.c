#include "plot/panels/binned_means.h"
#include "base/vectors.h"
#include "plot/scene/colours.h"

#include <stdlib.h>

/* A bin of too few rows for a steady mean is joined to its neighbour. */
enum { BINS = 40, FEWEST_ROWS = 100 };
enum { ROW_SIZE = 4, MEAN_SIZE = 7 };

typedef struct {
    int64_t rows;
    double weight;
    double x, y; /* running means, which cannot overflow as sums might */
} bin;

struct fl_binned_means {
    const fl_scatter *scatter;
    fl_row_field across;
    double starts[BINS]; /* the first is not read */
    bin bins[FL_MAX_COLOURS][BINS];
};

fl_binned_means *fl_binned_means_create(fl_arena *arena, const fl_scatter *scatter) {
    const fl_sample *sample = &scatter->sample;
    fl_binned_means *means = FL_NEW(arena, fl_binned_means, 1);
    double *places = FL_NEW(arena, double, sample->count + 1);
    if (!means || !places)
        return NULL;
    means->scatter = scatter;
    means->across = scatter->arrangement == FL_ALONG_NUMBER ? FL_ROW_X : FL_ROW_FITTED;
    size_t count = 0;
    for (const fl_row *row = sample->rows; row < sample->rows + sample->count; row++)
        if (!row->cell_planes)
            places[count++] = row->fields[means->across];
    qsort(places, count, sizeof *places, fl_compare_doubles);
    for (size_t i = 0; i < BINS; i++)
        means->starts[i] = places[i * count / BINS];
    return means;
}

static void join(bin *into, bin more) {
    if (!(more.weight > 0))
        return;
    into->rows += more.rows;
    into->weight += more.weight;
    double share = more.weight / into->weight;
    into->x = (1 - share) * into->x + share * more.x;
    into->y = (1 - share) * into->y + share * more.y;
}

static size_t bin_of(const fl_binned_means *means, double x) {
    size_t index = 0;
    for (size_t i = 1; i < BINS; i++)
        index += x >= means->starts[i];
    return index;
}

void fl_binned_means_add(fl_binned_means *means, const fl_row *rows, const double *weights, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double x = rows[i].fields[means->across];
        join(&means->bins[rows[i].group % means->scatter->colour_count][bin_of(means, x)],
             (bin){1, weights[i], x, rows[i].fields[FL_ROW_Y]});
    }
}

void fl_add_rows_behind_means(fitline_figure *figure, fl_panel *panel, const fl_binned_means *means) {
    const fl_sample *sample = &means->scatter->sample;
    fl_style style = {.colour = FL_PALE_GREY, .size = ROW_SIZE, .is_backdrop = true};
    fl_layer *layer = fl_add_layer(figure, panel, FL_MARK_POINTS, "sampled rows", style);
    for (const fl_row *row = sample->rows; row < sample->rows + sample->count; row++)
        fl_add_xy(layer, row->fields[means->across], row->fields[FL_ROW_Y]);
    fl_figure_note(figure, fl_figure_format(
                               figure, "Drawn: means in bins of all %s rows, over a sample of them in grey.",
                               fl_grouped_digits(figure, sample->total)));
}

static void add_colour(fitline_figure *figure, fl_layer *layer, const bin *bins) {
    int64_t rows_left = 0;
    for (size_t i = 0; i < BINS; i++)
        rows_left += bins[i].rows;
    bin joined = {0};
    for (size_t i = 0; rows_left > 0; i++) {
        join(&joined, bins[i]);
        rows_left -= bins[i].rows;
        if (rows_left > 0 && (joined.rows < FEWEST_ROWS || rows_left < FEWEST_ROWS))
            continue;
        fl_add_text(layer, (fl_point){joined.x, joined.y, 0},
                    fl_figure_format(figure, "mean of %s rows", fl_grouped_digits(figure, joined.rows)));
        joined = (bin){0};
    }
}

void fl_add_binned_means(fitline_figure *figure, fl_panel *panel, const fl_binned_means *means) {
    const fl_scatter *scatter = means->scatter;
    for (size_t colour = 0; colour < scatter->colour_count; colour++) {
        fl_style style = fl_level_style(scatter, colour);
        style.size = MEAN_SIZE;
        style.transparency = 0;
        const char *name =
            scatter->colour_count == 1 ? "binned means" : fl_level_name(figure, scatter, colour);
        add_colour(figure, fl_add_layer(figure, panel, FL_MARK_POINTS, name, style), means->bins[colour]);
    }
}
