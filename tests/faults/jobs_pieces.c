#include <errno.h>

#include "faults/steps.h"

JOB(moments) {
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_moments_create("y ~ x^2 + town", NULL, &s->moments, error));
    FL_TRY(fitline_moments_add(s->moments, s->data, &s->run, error));
    job_path path = job_output(s, "moments.json");
    FL_TRY(job_saved(s, &path, fitline_moments_save(s->moments, path.text, error)));
    FL_TRY(fitline_moments_load(path.text, &s->other_moments, error));
    FL_TRY(fitline_moments_merge(s->moments, s->other_moments, error));
    FL_TRY(fitline_moments_add(s->moments, s->data, &s->run, error));
    FL_TRY(fitline_moments_solve(s->moments, NULL, &s->model, error));
    return fitline_model_write(s->model, FITLINE_TEXT, &s->writer, error);
}

static int collect(void *text, const char *bytes, size_t size) {
    fl_text_add_bytes(text, bytes, size);
    return ((fl_text *)text)->failed ? ENOMEM : 0;
}

JOB(model_and_moments_as_bytes) {
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_moments_create("y ~ x", NULL, &s->moments, error));
    FL_TRY(fitline_moments_add(s->moments, s->data, &s->run, error));
    const fitline_writer writer = {.write = collect, .context = &s->bytes};
    FL_TRY(fitline_moments_to_bytes(s->moments, &writer, error));
    FL_TRY(fitline_moments_from_bytes(s->bytes.bytes, s->bytes.size, &s->other_moments, error));
    FL_TRY(fitline_moments_solve(s->other_moments, NULL, &s->model, error));
    s->bytes.size = 0;
    FL_TRY(fitline_model_to_bytes(s->model, &writer, error));
    FL_TRY(fitline_model_from_bytes(s->bytes.bytes, s->bytes.size, &s->other_model, error));
    return write_model(s, s->other_model, error);
}

JOB(moments_tried_again) {
    FL_TRY(open_table(s, error));
    fitline_fit_options first_rows = {.where = "x < 4"};
    FL_TRY(fitline_moments_create("y ~ x + town", &first_rows, &s->moments, error));
    FL_TRY(fitline_moments_create("y ~ x + town", &first_rows, &s->other_moments, error));
    TRY_TWICE(fitline_moments_add(s->other_moments, s->data, &s->run, error));
    TRY_TWICE(fitline_moments_merge(s->moments, s->other_moments, error));
    TRY_TWICE(fitline_moments_add(s->moments, s->data, &s->run, error));
    TRY_TWICE(fitline_moments_merge(s->moments, s->other_moments, error));
    TRY_TWICE(fitline_moments_solve(s->moments, NULL, &s->model, error));
    return write_model(s, s->model, error);
}

/* Adding the rows again doubles every sum. After a failure none may be doubled, unless solving is refused. */
JOB(moments_solved_after_a_failure) {
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_moments_create("y ~ x + town", NULL, &s->moments, error));
    FL_TRY(fitline_moments_add(s->moments, s->data, &s->run, error));
    bool was_added = fitline_moments_add(s->moments, s->data, &s->run, error) == FITLINE_OK;
    FL_TRY(fitline_moments_solve(s->moments, NULL, &s->model, error));
    const fitline_summary *summary = fitline_model_summary(s->model, 0);
    const double copies = was_added ? 2 : 1,
                 each[] = {(double)summary->n / copies, (float)(summary->sse / copies)};
    job_note(s, each, sizeof each);
    return FITLINE_OK;
}

static fitline_status robust_errors_in_pieces(job_state *s, const char *formula,
                                              fitline_inference_options inference, fitline_error *error) {
    const fitline_fit_options options = {.run = s->run, .inference = inference};
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_moments_create(formula, &options, &s->moments, error));
    for (int piece = 0; piece < 2; piece++)
        FL_TRY(fitline_moments_add(s->moments, s->data, &s->run, error));
    FL_TRY(fitline_moments_solve(s->moments, NULL, &s->model, error));
    FL_TRY(fitline_sandwich_create(s->model, s->data, &options, &s->sandwich, error));
    FL_TRY(fitline_sandwich_to_bytes(s->sandwich, &(fitline_writer){collect, &s->bytes}, error));
    FL_TRY(fitline_sandwich_from_bytes(s->bytes.bytes, s->bytes.size, &s->other_sandwich, error));
    TRY_TWICE(fitline_sandwich_merge(s->sandwich, s->other_sandwich, error));
    FL_TRY(fitline_sandwich_solve(s->sandwich, s->moments, &options, &s->other_model, error));
    return write_model(s, s->other_model, error);
}

JOB(clusters_in_pieces) {
    return robust_errors_in_pieces(s, "y ~ x", (fitline_inference_options){.clusters = {"firm", "town"}},
                                   error);
}

JOB(absorbed_factor_in_pieces) {
    return robust_errors_in_pieces(s, "y ~ x | town", (fitline_inference_options){.clusters = {"firm"}},
                                   error);
}

JOB(lags_in_pieces) {
    fitline_inference_options inference = {.errors = FITLINE_NEWEY_WEST, .fixed_lags = true, .lags = 2};
    return robust_errors_in_pieces(s, "y ~ x", inference, error);
}

/* Two pieces that are each the whole table. */
typedef struct {
    job_state *state;
    fitline_status status;
    fitline_error error;
} two_pieces;

static bool ask_twice(void *context, fitline_message question, const fitline_writer *writer) {
    two_pieces *p = context;
    fl_text *bytes = &p->state->bytes;
    bytes->size = 0;
    p->status = fitline_piece_answer(question, p->state->data, &p->state->run,
                                     &(fitline_writer){collect, bytes}, &p->error);
    const fitline_message answers[] = {{bytes->bytes, bytes->size}, {bytes->bytes, bytes->size}};
    if (p->status == FITLINE_OK)
        p->status = fitline_answers_merge(answers, 2, writer, &p->error);
    return p->status == FITLINE_OK;
}

static fitline_status fit_two_pieces(job_state *s, const char *formula, fitline_fit_options options,
                                     fitline_error *error) {
    options.run = s->run;
    options.inference.errors = FITLINE_HC1;
    FL_TRY(open_table(s, error));
    two_pieces p = {.state = s};
    fitline_status status =
        fitline_fit_pieces(formula, &(fitline_pieces){ask_twice, &p}, &options, &s->model, error);
    if (p.status != FITLINE_OK)
        *error = p.error;
    return p.status != FITLINE_OK ? p.status : status;
}

JOB(family_in_pieces) {
    FL_TRY(fit_two_pieces(s, "abs(y) ~ 1", (fitline_fit_options){.method.family = "poisson"}, error));
    return fitline_model_write(s->model, FITLINE_JSON, &s->writer, error);
}

JOB(robust_groups_in_pieces) {
    FL_TRY(fit_two_pieces(s, "y ~ x", (fitline_fit_options){.by = "town"}, error));
    return fitline_groups_write_csv(fitline_model_groups(s->model), &s->run, &s->writer, error);
}

JOB(moments_by_group) {
    const fitline_fit_options by_town = {.by = "town"};
    FL_TRY(open_table(s, error));
    FL_TRY(fitline_moments_create("y ~ x", &by_town, &s->moments, error));
    for (int piece = 0; piece < 2; piece++)
        TRY_TWICE(fitline_moments_add(s->moments, s->data, &s->run, error));
    FL_TRY(fitline_moments_to_bytes(s->moments, &(fitline_writer){collect, &s->bytes}, error));
    FL_TRY(fitline_moments_from_bytes(s->bytes.bytes, s->bytes.size, &s->other_moments, error));
    TRY_TWICE(fitline_moments_merge(s->moments, s->other_moments, error));
    FL_TRY(fitline_moments_solve(s->moments, &(fitline_fit_options){.run = s->run}, &s->model, error));
    return fitline_groups_write_csv(fitline_model_groups(s->model), &s->run, &s->writer, error);
}
