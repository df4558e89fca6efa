#include "faults/steps.h"

#include "support/check.h"

double long_x[LONG_ROWS], long_y[LONG_ROWS];

__attribute__((constructor)) static void fill_long_columns(void) {
    uint64_t seed = 2;
    for (size_t i = 0; i < LONG_ROWS; i++) {
        long_x[i] = test_uniform(&seed);
        long_y[i] = 2 * long_x[i] + test_uniform(&seed);
    }
}

fitline_status open_table(job_state *s, fitline_error *error) {
    job_path path = job_input("table.csv");
    return fitline_data_from_files(&(const char *){path.text}, 1, NULL, &s->data, error);
}

fitline_status fit(job_state *s, const char *formula, fitline_fit_options options, fitline_error *error) {
    options.run = s->run;
    if (!s->data)
        FL_TRY(open_table(s, error));
    return fitline_fit(formula, s->data, &options, &s->model, error);
}

fitline_status note_estimates(job_state *s) {
    const fitline_summary *summary = fitline_model_summary(s->model, 0);
    for (size_t j = 0; j < summary->coefficient_count; j++) {
        const double pair[] = {summary->coefficients[j].estimate, summary->coefficients[j].std_error};
        job_note(s, pair, sizeof pair);
    }
    return FITLINE_OK;
}

fitline_status write_model(job_state *s, const fitline_model *model, fitline_error *error) {
    FL_TRY(fitline_model_write(model, FITLINE_TEXT, &s->writer, error));
    return fitline_model_write(model, FITLINE_JSON, &s->writer, error);
}

fitline_status fit_and_write(job_state *s, const char *formula, fitline_fit_options options,
                             fitline_error *error) {
    FL_TRY(fit(s, formula, options, error));
    return write_model(s, s->model, error);
}

fitline_status save_load_and_predict(job_state *s, fitline_error *error) {
    job_path path = job_output(s, "model.json");
    FL_TRY(job_saved(s, &path, fitline_model_save(s->model, path.text, error)));
    FL_TRY(fitline_model_load(path.text, &s->other_model, error));
    fitline_predict_options options = {.run = s->run};
    return fitline_predict_write(s->other_model, s->data, &options, FITLINE_JSON, &s->writer, NULL, error);
}

fitline_status draw_fit(job_state *s, fitline_error *error) {
    return fitline_figure_of_fit(s->model, s->data, &(fitline_figure_options){.run = s->run}, &s->figure,
                                 error);
}

fitline_status write_figure(job_state *s, fitline_picture_format format, fitline_error *error) {
    return fitline_figure_write(s->figure, format, &s->drawing, &s->writer, error);
}
