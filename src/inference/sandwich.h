/* The sums that robust errors need, for all rows or for a stretch of them. */
#ifndef FL_INFERENCE_SANDWICH_H
#define FL_INFERENCE_SANDWICH_H

#include "inference/level_sums.h"
#include "inference/outer_products.h"

enum { FL_PAIRS = 2, FL_CLUSTERINGS = 3 };

typedef struct {
    fitline_errors errors;
    size_t size;                /* of a score */
    size_t ways;                /* of clustering */
    size_t lags;                /* of Newey-West */
    const fl_arrowhead *layout; /* of the meat; with one, a score has only the columns of its border */
} fl_score_shape;

/* Sums for each pair of codes that occurs. */
typedef struct {
    fl_names keys;
    fl_level_sums sums;
} fl_pair_sums;

/* Of one response. */
typedef struct {
    fl_arena *arena;
    size_t response;
    fl_score_shape shape;
    bool is_exact; /* the scores' products are summed in double-double */
    int64_t rows, unit_leverages;
    fl_dd *products;       /* without clusters: an upper triangle, of fl_products_stride */
    fl_dd *level_products; /* with a layout: as fl_add_level_products has them */
    fl_level_sums clusterings[FL_CLUSTERINGS]; /* of each way of clustering, and of their pairs */
    fl_levels *clusters[2];
    fl_names pairs;      /* the two codes of each */
    double *head, *tail; /* the first and the last scores, which share windows with other stretches */
    /* With a layout, the levels' scores: for a cluster's code and a level, or else for each row. */
    fl_pair_sums by_cluster[FL_CLUSTERINGS];
    fl_level_scores *by_row;
} fl_score_sums;

struct fitline_sandwich {
    fl_arena arena;
    uint32_t model_mark; /* tells the sums of one model from those of another */
    size_t response_count;
    fl_score_sums *sums;
    double *nesting; /* of an absorbed factor in the clusters: see nesting.h */
    size_t level_count;
    fitline_sandwich *first_stage; /* of a model with instruments, or NULL; it is freed with the arena */
};

static inline void fl_add_vector(const double *restrict from, size_t size, double *restrict to) {
    for (size_t j = 0; j < size; j++)
        to[j] += from[j];
}

static inline bool fl_joins_rows(const fl_score_shape *shape) {
    return shape->ways > 0 || shape->errors == FITLINE_NEWEY_WEST;
}

static inline size_t fl_edge_rows(const fl_score_sums *sums) {
    return fl_min((size_t)sums->rows, sums->shape.lags);
}

/* sandwich.c. Refuses more lags than the model has rows. */
fitline_status fl_score_shape_of(const fitline_model *model, const fitline_inference_options *options,
                                 fl_score_shape *shape, fitline_error *error);
fitline_status fl_score_sums_init(fl_score_sums *sums, fl_arena *arena, size_t response, fl_score_shape shape,
                                  bool is_exact, fitline_error *error);

/* With no residuals, every kind of error is the classical one: zero, or without a value. */
static inline bool fl_has_scores(const fitline_model *model, size_t response) {
    return model->solution.responses[response].error_scale > 0;
}

/* Fills the empty sums of some responses by one pass. They differ only in their lags. Unless it is a piece's,
 * the caller has made sure that the clusters of several fit in memory. */
fitline_status fl_sum_scores(fl_score_sums *sums, size_t count, fl_row_source source, fitline_error *error);

fitline_status fl_add_to_pair(fl_score_sums *sums, const uint32_t codes[2], const double *scores,
                              fitline_error *error);

/* windows.c. Adds `sign` times the products of all the windows over some scores. */
fitline_status fl_add_windows(fl_score_sums *sums, const double *scores, size_t count, double sign,
                              fitline_error *error);

/* Newey-West: takes the scores of one row after another. Any level's entries follow the border's. */
typedef struct fl_window fl_window;
fitline_status fl_window_create(fl_arena *arena, fl_score_sums *sums, const fitline_run *run, fl_window **out,
                                fitline_error *error);
void fl_slide_window(fl_window *window, const double *scores, uint32_t level);
void fl_finish_window(fl_window *window);

/* finish_meat.c. Turns the sums of all rows into the meat of their response. */
fitline_status fl_finish_meat(fitline_model *model, const fl_score_sums *sums, const fitline_run *run,
                              fitline_error *error);

/* sandwich_pieces.c. Fills an empty sandwich by a pass over one piece. */
fitline_status fl_sum_piece(fitline_sandwich *sandwich, fl_row_source source,
                            const fitline_inference_options *options, fitline_error *error);

/* Empty sums for each response. */
fitline_status fl_sandwich_init(fitline_sandwich *sandwich, fl_score_shape shape, size_t response_count,
                                fitline_error *error);

/* Gives it an empty sandwich for the first stages. */
fitline_status fl_add_first_stage_sandwich(fitline_sandwich *sandwich, fitline_error *error);

/* Adds to the sums of a cluster, and gives its code. */
fitline_status fl_add_to_cluster(fl_score_sums *sums, size_t way, const char *name, const double *scores,
                                 uint32_t *code, fitline_error *error);

/* Whether they are the sums, over all its rows, that these options ask of a summarized model. */
fitline_status fl_check_sandwich(const fitline_sandwich *sandwich, const fitline_model *model,
                                 const fitline_inference_options *options, fitline_error *error);

#endif
