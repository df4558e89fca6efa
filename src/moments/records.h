/* The moments of each group as one flat record, for an intercept and a few numeric predictors. */
#ifndef FL_RECORDS_H
#define FL_RECORDS_H

#include "formula/rows.h"
#include "moments/sums.h"

typedef struct {
    fl_records records;    /* no columns if the model is not of that kind */
    size_t used, capacity; /* in doubles */
    const fl_basis *basis;
    size_t variables[FL_RECORD_COLUMNS]; /* for each column after the constant */
} fl_group_records;

/* Rows as the kernel takes them. */
typedef struct {
    fl_text values, codes;
} fl_packed_rows;

void fl_group_records_init(fl_group_records *g, const fl_basis *basis);

/* Declines rows that have no place in a record, which has no room to scale extreme values. */
bool fl_group_records_pack(const fl_group_records *g, const fl_rows *rows, const fl_kernels *kernels,
                           fl_packed_rows *packed);

/* Makes room for so many groups, and adds the rows. */
fitline_status fl_group_records_add(fl_arena *arena, fl_group_records *g, size_t groups,
                                    const fl_packed_rows *packed, const fl_kernels *kernels,
                                    fitline_error *error);

static inline int64_t fl_group_records_rows(const fl_group_records *g, uint32_t code) {
    return g->records.columns ? (int64_t)fl_record_of(&g->records, code).hi[0] : 0;
}

static inline double fl_group_records_log_weights(const fl_group_records *g, uint32_t code) {
    fl_dd_array record = fl_record_of(&g->records, code);
    return g->records.is_weighted ? record.hi[g->records.columns] + record.lo[g->records.columns] : 0;
}

/* The same moments, for the general solver. */
fitline_status fl_group_records_expand(fl_arena *arena, const fl_group_records *g, uint32_t code,
                                       fl_sums *sums, fitline_error *error);

#endif
