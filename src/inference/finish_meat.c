/* From the sums of all rows' scores to a meat, with the corrections for small samples. */
#include <inttypes.h>

#include "base/unicode.h"
#include "base/vectors.h"
#include "inference/sandwich.h"
#include "platform/progress.h"

static void leave_undefined(const fl_solution *solution, const fl_meat *meat) {
    for (size_t i = 0; i < fl_stored_row_count(meat->layout, fl_joint_columns(solution)) * meat->stride; i++)
        meat->matrix.hi[i] = NAN;
}

/* The rows less the parameters. A multinomial's residual degrees of freedom count a row for each response. */
static int64_t count_spare_rows(const fitline_model *model) {
    int64_t repeats = (int64_t)fl_joint_responses(&model->solution) - 1;
    return model->summaries->df_residual - repeats * model->summaries->n;
}

static void finish_rows(fitline_model *model, const fl_score_sums *sums, const fl_meat *meat) {
    const fitline_summary *summary = model->summaries;
    double factor = sums->shape.errors == FITLINE_HC1 ? (double)summary->n / (double)count_spare_rows(model)
                                                      : 1 / (double)(sums->shape.lags + 1);
    fl_add_to_meat(&model->solution, sums->products, sums->shape.size, factor, meat);
    if (meat->layout)
        fl_add_levels_to_meat(&model->solution, sums->level_products, sums->shape.size, factor, meat);
    if (sums->unit_leverages == 0)
        return;
    leave_undefined(&model->solution, meat);
    fl_warn(&model->warnings,
            "HC2 and HC3 errors have no value, as %" PRId64 " of the rows %s leverage 1, like the only row "
            "of a level; use hc1, or leave such rows out",
            sums->unit_leverages, sums->unit_leverages == 1 ? "has" : "have");
}

static fitline_status keep_level_rows(fl_arena *arena, const fl_score_sums *sums, fl_meat *meat,
                                      fitline_error *error) {
    const fl_level_scores *rows = sums->by_row;
    fl_level_scores *items = fl_level_scores_create(arena, rows->count, 0, meat->layout->depth);
    if (!items)
        return fl_no_memory(error);
    memcpy(items->levels, rows->levels, rows->count * sizeof *rows->levels);
    fl_copy(items->scores, rows->scores, rows->count * meat->layout->depth);
    items->lags = sums->shape.lags;
    meat->between = items;
    return FITLINE_OK;
}

typedef struct {
    fl_arena scratch;
    const fl_solution *solution;
    const fl_score_sums *sums;
    const fitline_run *run;
    fl_meat *meat;
    fl_outer_sum outer;
    fl_level_scores *items; /* with a layout; its counts are of those so far */
} clustering;

static fitline_status add_border_products(clustering *c, size_t index, double weight, fitline_error *error) {
    const fl_level_sums *by_level = &c->sums->clusterings[index];
    memset(c->outer.totals, 0, fl_product_count(c->outer.size) * sizeof *c->outer.totals);
    for (size_t place = 0; place < by_level->count; place++) {
        fl_outer_sum_add(&c->outer, fl_level_sums_of(by_level, by_level->order[place]));
        if (c->outer.pending == 0)
            FL_TRY(fl_check_cancelled(c->run, error));
    }
    fl_outer_sum_flush(&c->outer);
    fl_add_to_meat(c->solution, c->outer.totals, c->outer.size, weight, c->meat);
    return FITLINE_OK;
}

enum { CLUSTER, LEVEL };

static uint32_t code_in_key(const fl_pair_sums *pairs, size_t pair, size_t part) {
    uint32_t code;
    memcpy(&code, pairs->keys.entries[pair].text + part * sizeof code, sizeof code);
    return code;
}

/* A counting sort by cluster, with the clusters in their order of appearance. */
static fitline_status list_level_scores(clustering *c, size_t index, double weight, fitline_error *error) {
    const fl_level_sums *clusters = &c->sums->clusterings[index];
    const fl_pair_sums *pairs = &c->sums->by_cluster[index];
    fl_level_scores *items = c->items;
    size_t *next = FL_NEW(&c->scratch, size_t, clusters->seen_capacity), depth = pairs->sums.width;
    FL_TRY(fl_arena_status(&c->scratch, error));
    for (size_t pair = 0; pair < pairs->keys.count; pair++)
        next[code_in_key(pairs, pair, CLUSTER)]++;
    for (const uint32_t *code = clusters->order; code < clusters->order + clusters->count; code++) {
        size_t first = items->count;
        items->count += next[*code];
        next[*code] = first;
        items->weights[items->cluster_count] = weight;
        items->ends[items->cluster_count++] = items->count;
    }
    for (uint32_t pair = 0; pair < pairs->keys.count; pair++) {
        size_t item = next[code_in_key(pairs, pair, CLUSTER)]++;
        items->levels[item] = code_in_key(pairs, pair, LEVEL);
        fl_copy(items->scores + item * depth, fl_level_sums_of(&pairs->sums, pair), depth);
    }
    return FITLINE_OK;
}

static void add_level_products(const clustering *c, size_t index, double weight) {
    const fl_pair_sums *pairs = &c->sums->by_cluster[index];
    size_t size = c->sums->shape.size, depth = pairs->sums.width;
    fl_dd *totals = c->sums->level_products;
    memset(totals, 0, fl_level_product_count(c->meat->layout, size) * sizeof *totals);
    for (uint32_t pair = 0; pair < pairs->keys.count; pair++) {
        const double *border =
            fl_level_sums_of(&c->sums->clusterings[index], code_in_key(pairs, pair, CLUSTER));
        const double *own = fl_level_sums_of(&pairs->sums, pair);
        for (size_t s = 0; s < depth; s++) {
            fl_dd *sums = totals + fl_level_products_at(depth, size, code_in_key(pairs, pair, LEVEL), s);
            for (size_t j = 0; j <= size + s; j++)
                sums[j].hi += own[s] * (j < size ? border[j] : own[j - size]);
        }
    }
    fl_add_levels_to_meat(c->solution, totals, size, weight, c->meat);
}

static fitline_status add_clustering(clustering *c, size_t index, double weight, fitline_error *error) {
    FL_TRY(add_border_products(c, index, weight, error));
    if (!c->items)
        return FITLINE_OK;
    add_level_products(c, index, weight);
    return list_level_scores(c, index, isfinite(weight) ? weight : 0, error);
}

static fitline_status begin_clusters(fl_arena *arena, clustering *c, fitline_error *error) {
    const fl_score_sums *sums = c->sums;
    fl_dd *totals = FL_NEW(&c->scratch, fl_dd, fl_product_count(sums->shape.size));
    FL_TRY(
        fl_outer_sum_init(&c->scratch, sums->shape.size, sums->is_exact, totals, c->run, &c->outer, error));
    if (!c->meat->layout)
        return FITLINE_OK;
    size_t items = 0, clusters = 0;
    for (size_t i = 0; i < FL_CLUSTERINGS; i++) {
        items += sums->by_cluster[i].keys.count;
        clusters += sums->clusterings[i].count;
    }
    if (!(c->meat->between = c->items =
              fl_level_scores_create(arena, items, clusters, c->meat->layout->depth)))
        return fl_no_memory(error);
    c->items->count = c->items->cluster_count = 0;
    return FITLINE_OK;
}

/* With two ways, rows that share both clusters would count twice, so the pairs are subtracted. */
static fitline_status finish_clusters(fitline_model *model, clustering *c, fitline_error *error) {
    const fl_score_sums *sums = c->sums;
    const fitline_summary *summary = model->summaries;
    int64_t nested =
        fl_absorbed_coefficients(&model->absorbed, false) - fl_absorbed_coefficients(&model->absorbed, true);
    double factor = sums->shape.errors == FITLINE_HC1
                        ? (double)(summary->n - 1) / (double)(count_spare_rows(model) + nested)
                        : 1;
    /* As in fixest, whose formulas these are. */
    bool takes_fewest = sums->shape.ways == 2 && (model->absorbed.label || fl_has_instruments(model));
    size_t fewest = fl_min(sums->clusterings[0].count, sums->clusterings[1].count);
    FL_TRY(begin_clusters(&model->arena, c, error));
    for (size_t i = 0; i < FL_CLUSTERINGS && sums->clusterings[i].count > 0; i++) {
        double clusters = (double)(takes_fewest ? fewest : sums->clusterings[i].count);
        FL_TRY(add_clustering(c, i, (i == FL_PAIRS ? -factor : factor) * clusters / (clusters - 1), error));
    }
    for (size_t way = 0; way < sums->shape.ways; way++) {
        model->cluster_counts[way] = (int64_t)sums->clusterings[way].count;
        if (sums->clusterings[way].count > 1)
            continue;
        leave_undefined(&model->solution, c->meat);
        fl_warn(&model->warnings, "all rows are in one cluster of %s, so clustered errors have no value",
                fl_show(model->spec.clusters[way]).text);
    }
    return FITLINE_OK;
}

fitline_status fl_finish_meat(fitline_model *model, const fl_score_sums *sums, const fitline_run *run,
                              fitline_error *error) {
    fl_meat *meat = &model->solution.responses[sums->response].meat;
    *meat =
        fl_meat_create(&model->arena, sums->shape.layout, fl_joint_columns(&model->solution), sums->is_exact);
    FL_TRY(fl_arena_status(&model->arena, error));
    if (sums->shape.ways == 0) {
        finish_rows(model, sums, meat);
        return sums->by_row ? keep_level_rows(&model->arena, sums, meat, error) : FITLINE_OK;
    }
    clustering c = {.solution = &model->solution, .sums = sums, .run = run, .meat = meat};
    fitline_status status = finish_clusters(model, &c, error);
    fl_arena_free(&c.scratch);
    return status;
}
