#include "estimators/penalty/folds.h"

#include "base/unicode.h"

void fl_dealer_start(fl_dealer *dealer, const fl_fold_plan *plan) {
    dealer->random = (fl_random){.seed = plan->seed, .purpose = FL_FOR_SHUFFLES};
    dealer->count = dealer->left = plan->count;
    for (size_t i = 0; i < plan->count; i++)
        dealer->deck[i] = (uint16_t)i;
}

size_t fl_deal(fl_dealer *dealer) {
    if (dealer->left == 0)
        dealer->left = dealer->count;
    size_t drawn = fl_random_below(&dealer->random, dealer->left--);
    uint16_t fold = dealer->deck[drawn];
    dealer->deck[drawn] = dealer->deck[dealer->left];
    dealer->deck[dealer->left] = fold;
    return fold;
}

fitline_status fl_fold_key(const fl_fold_plan *plan, const fl_rows *rows, size_t row, double *key,
                           fitline_error *error) {
    const fl_cells *cells = &rows->block->cells[plan->place];
    size_t origin = fl_rows_origin(rows, row);
    if (plan->field.kind == FL_NUMBER)
        *key = cells->numbers[origin];
    else
        *key = cells->codes[origin] == FL_NO_LEVEL ? NAN : (double)cells->codes[origin];
    if (isnan(*key))
        return fl_block_fail(
            rows->block, origin, error,
            "column '%s' gives the row no fold; fill it in, or leave the row out with --where",
            fl_show(plan->column).text);
    return FITLINE_OK;
}

fitline_status fl_fold_number(fl_fold_keys *known, double key, size_t *fold, fitline_error *error) {
    for (*fold = 0; *fold < known->count; ++*fold)
        if (known->keys[*fold] == key)
            return FITLINE_OK;
    if (known->count == FL_MAX_FOLDS)
        return fl_fail(error, FITLINE_BAD_DATA, "the column of folds has more values than the limit of %d",
                       FL_MAX_FOLDS);
    known->keys[known->count++] = key;
    return FITLINE_OK;
}
