/* Where the rows of a generalised linear model come from: a formula, or bare arrays. */
#ifndef FL_ESTIMATORS_GLM_LIKELIHOOD_SOURCE_H
#define FL_ESTIMATORS_GLM_LIKELIHOOD_SOURCE_H

#include "model/family.h"

/* The columns that one entry of each row may fall in. A dense entry has one, and no list of columns. */
typedef struct {
    size_t first, width;
    bool is_dense;
} fl_entry_span;

/* One block. */
typedef struct {
    size_t count, incomplete;
    const fl_entry *entries; /* one for each span */
    fl_outcomes outcomes;
    const uint32_t *folds; /* each row's, if the source names them */
    fl_row_map
        matrix; /* if it has cells, they are the columns after any intercept, and there are no entries */
} fl_glm_rows;

typedef struct fl_likelihood fl_likelihood;
typedef struct fl_glm_pass fl_glm_pass;
typedef struct fl_glm_sums fl_glm_sums;

typedef struct fl_glm_source {
    fitline_data *data;
    fl_pass pass;            /* but for its consumer */
    int64_t rows;            /* roughly */
    size_t columns, classes; /* the latter is 0 unless the family is multinomial */
    const fl_entry_span *spans;
    size_t span_count;
    bool has_intercept; /* as its first column and first entry */
    bool has_offset;
    size_t named_folds; /* how many its rows name; 0 if they name none */
    const void *context;
    /* Called for each thread. A failure is recorded in the arena. */
    void *(*create_reader)(const void *context, fl_arena *arena, size_t block_rows);
    /* The rows last until the next call. */
    fitline_status (*read)(void *reader, const fl_block *block, fl_glm_rows *rows, fitline_error *error);
    /* NULL unless the rows lie elsewhere, in pieces. It then makes each pass, and adds to sums of zeros. */
    fitline_status (*sum_pieces)(const void *context, const fl_likelihood *likelihood,
                                 const fl_glm_pass *pass, fl_glm_sums *sums, fitline_error *error);
    /* May be NULL. The same rows as a matrix that is read where it lies. */
    struct fl_glm_source *in_place;
    bool has_gaps; /* of such a source: a pass met a row to leave out or refuse, so it is not read again */
} fl_glm_source;

#endif
