#include "estimators/least_squares/small_fits.h"

#include "estimators/least_squares/statistics.h"

enum { MOST_TESTS = FL_SMALL_FITS * FL_RECORD_COLUMNS };

/* F tests that wait for their tails. */
typedef struct {
    size_t count;
    double statistics[MOST_TESTS], tails[MOST_TESTS];
    int64_t df[MOST_TESTS];
    double *places[MOST_TESTS];
} test_queue;

static void enqueue(test_queue *queue, double statistic, int64_t df, double *place) {
    queue->statistics[queue->count] = statistic;
    queue->df[queue->count] = df;
    queue->places[queue->count++] = place;
}

static void finish_tests(test_queue *queue, int64_t numerator_df, fl_tail_constants *constants,
                         const fl_kernels *kernels) {
    fl_f_upper_tails(queue->statistics, numerator_df, queue->df, queue->count, constants, kernels,
                     queue->tails);
    for (size_t i = 0; i < queue->count; i++)
        *queue->places[i] = queue->tails[i];
    queue->count = 0;
}

static void summarize(const fl_small_fitter *fitter, const fl_small_fit *fit, uint32_t code,
                      fitline_summary *s, fitline_coefficient *coefficients) {
    int64_t rows = fl_group_records_rows(fitter->records, code);
    int64_t rank = (int64_t)fitter->records->records.columns - 1;
    *s = (fitline_summary){.response = fitter->response,
                           .n = rows,
                           .rank = rank,
                           .df_residual = rows - rank,
                           .coefficient_count = (size_t)rank,
                           .coefficients = coefficients,
                           .f_p_value = NAN,
                           .errors = FITLINE_CLASSICAL,
                           .f_df = rank - 1,
                           .df_test = rows - rank,
                           .r_squared_within = NAN};
    fl_summarize_norms(s, sqrt(fit->residual_squares), sqrt(fit->explained_squares),
                       fl_group_records_log_weights(fitter->records, code));
    double critical = fl_critical_value(fitter->critical_values, fitter->level, s->df_test);
    for (size_t k = 0; k < s->coefficient_count; k++)
        coefficients[k] = fl_coefficient_of(fitter->terms[k], fit->estimates[k],
                                            s->sigma * sqrt(fit->variances[k]), critical);
}

void fl_fit_small_groups(const fl_small_fitter *fitter, const uint32_t *codes, size_t count,
                         fitline_summary *summaries, fitline_coefficient *coefficients) {
    size_t terms = fitter->records->records.columns - 1;
    fl_small_fit fits[FL_SMALL_FITS];
    fitter->kernels->solve_records(&fitter->records->records, codes, count, fits);
    test_queue queue;
    queue.count = 0;
    for (size_t i = 0; i < count; i++) {
        summaries[i].n = 0;
        if (!fits[i].is_ordinary)
            continue;
        summarize(fitter, &fits[i], codes[i], &summaries[i], coefficients + i * terms);
        for (fitline_coefficient *c = coefficients + i * terms; c < coefficients + (i + 1) * terms; c++)
            enqueue(&queue, c->t_value * c->t_value, summaries[i].df_test, &c->p_value);
    }
    finish_tests(&queue, 1, fitter->t_constants, fitter->kernels);
    /* The F test of one slope is its t test. */
    for (fitline_summary *s = summaries; s < summaries + count; s++)
        if (s->n > 0 && terms == 2)
            s->f_p_value = s->coefficients[1].p_value;
        else if (s->n > 0 && terms > 2)
            enqueue(&queue, s->f_statistic, s->df_test, &s->f_p_value);
    finish_tests(&queue, (int64_t)terms - 1, fitter->f_constants, fitter->kernels);
}
