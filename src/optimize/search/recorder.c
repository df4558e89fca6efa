#include "optimize/search/recorder.h"

#include <inttypes.h>

#include "base/csv_cell.h"
#include "base/digits.h"
#include "base/vectors.h"
#include "optimize/objectives/finite_sum.h"
#include "optimize/rules/schedule.h"

/* The path keeps DENSE_STEPS steps in a row, and then about as many each time the count grows by e. */
enum { DENSE_STEPS = 250, DENSE_CELLS = 50000, TRACE_FLUSH_BYTES = 1 << 16, LOG_DIGITS = 7 };
static const double PROGRESS_WORK = 2e7;

static bool has_schedule(const fl_recorder *r) {
    return r->options->schedule.kind != FITLINE_CONSTANT_RATE;
}

static void add_trace_header(fl_recorder *r) {
    fl_text *text = &r->trace_text;
    fl_text_add(text, r->options->batch ? "epoch,value" : "step,value");
    for (size_t i = 0; i < 2 * r->objective->size; i++) {
        const char *name = r->objective->names[i % r->objective->size];
        if (i >= r->objective->size)
            name = fl_arena_format(r->arena, "gradient[%s]", name);
        fl_text_add(text, ",");
        fl_text_add_csv_cell(text, name, name ? strlen(name) : 0);
    }
    fl_text_add(text, r->objective->validate ? ",validation" : "");
    fl_text_add(text, has_schedule(r) ? ",rate\n" : "\n");
}

fitline_status fl_recorder_open(fl_recorder *recorder, fl_arena *arena, const fitline_objective *searched,
                                const fitline_descent_options *options, double step_work,
                                fitline_error *error) {
    const fitline_objective *objective = searched->unscaled ? searched->unscaled : searched;
    *recorder = (fl_recorder){.arena = arena,
                              .searched = searched,
                              .point = fl_vector(arena, objective->size),
                              .objective = objective,
                              .options = options,
                              .progress_period = 1 + (int64_t)(PROGRESS_WORK / step_work),
                              .gradient = fl_vector(arena, objective->size)};
    if (objective->validate)
        recorder->validator = fl_evaluator_create(arena, objective);
    FL_TRY(fl_arena_status(arena, error));
    if (options->trace) {
        FL_TRY(fl_output_open(&recorder->trace, options->trace, error));
        add_trace_header(recorder);
    }
    return FITLINE_OK;
}

static fitline_step as_given(fl_recorder *r, const fitline_step *step) {
    const fitline_objective *objective = r->objective;
    fitline_step given = {step->step, step->value, r->point, r->gradient, .validation = NAN};
    fl_copy(r->point, step->point, objective->size);
    for (size_t i = 0; i < objective->size; i++)
        r->gradient[i] = r->options->rule.maximize ? 0 - step->gradient[i] : step->gradient[i];
    if (r->options->rule.maximize)
        given.value = 0 - step->value;
    if (r->searched != objective) {
        objective->finite_sum->from_standard(objective, r->point);
        objective->finite_sum->gradient_from_standard(objective, r->gradient);
    }
    if (objective->validate)
        given.validation = objective->validate(&r->validator, r->point);
    r->arena->failed |= r->validator.status != FITLINE_OK;
    return given;
}

static void add_to_path(fl_recorder *r, const fitline_step *step) {
    size_t size = r->objective->size;
    if (FL_RESERVE(r->arena, r->path, r->path_capacity, r->path_length + 1))
        r->path[r->path_length++] = (fitline_step){.step = step->step,
                                                   .value = step->value,
                                                   .validation = step->validation,
                                                   .point = fl_duplicate(r->arena, step->point, size),
                                                   .gradient = fl_duplicate(r->arena, step->gradient, size)};
    int64_t dense = (int64_t)fl_min(DENSE_STEPS, 1 + DENSE_CELLS / size);
    r->next_path_step = r->options->without_path ? INT64_MAX : step->step + 1 + step->step / dense;
}

static void add_cells(fl_text *text, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fl_text_add(text, ",");
        if (isfinite(values[i]))
            fl_text_add_number(text, values[i]);
    }
}

static fitline_status add_to_trace(fl_recorder *r, const fitline_step *step, fitline_error *error) {
    fl_text *text = &r->trace_text;
    fl_text_format(text, "%" PRId64, step->step);
    add_cells(text, &step->value, 1);
    add_cells(text, step->point, r->objective->size);
    add_cells(text, step->gradient, r->objective->size);
    add_cells(text, &step->validation, r->objective->validate != NULL);
    add_cells(text, &(double){fl_scheduled_rate(r->options, step->step)}, has_schedule(r));
    fl_text_add(text, "\n");
    return text->size < TRACE_FLUSH_BYTES ? FITLINE_OK : fl_text_flush(text, &r->trace.writer, error);
}

static fitline_status add_to_log(const fl_recorder *r, const fitline_step *step, fitline_error *error) {
    fl_arena arena = {0};
    fl_text line = {0};
    fl_text_format(&line, "%s %6" PRId64 "  %s %-13s  ", r->options->batch ? "epoch" : "step", step->step,
                   r->objective->value_name, fl_show_number(step->value, LOG_DIGITS).text);
    if (r->objective->validate)
        fl_text_format(&line, "validation %-13s  ", fl_show_number(step->validation, LOG_DIGITS).text);
    if (has_schedule(r))
        fl_text_format(&line, "rate %-13s  ",
                       fl_show_number(fl_scheduled_rate(r->options, step->step), LOG_DIGITS).text);
    fl_text_format(&line, "%s\n", fl_show_point(&arena, r->objective, step->point));
    line.failed |= arena.failed;
    fitline_status status = fl_text_flush(&line, r->options->log, error);
    fl_text_free(&line);
    fl_arena_free(&arena);
    return status;
}

static int64_t next_multiple(int64_t step, int64_t period, int64_t at_most) {
    int64_t gap = period - step % period;
    return gap < at_most - step ? step + gap : at_most;
}

static bool is_cancelled(const fl_recorder *r, const fitline_step *step) {
    const fitline_descent_options *options = r->options;
    if (options->observe && !options->observe(options->observe_context, step))
        return true;
    return options->run.progress && step->step % r->progress_period == 0 &&
           !options->run.progress(options->run.progress_context, step->step,
                                  options->fixed_steps ? options->steps : 0);
}

fitline_status fl_record(fl_recorder *r, const fitline_step *negated, fitline_error *error) {
    const fitline_descent_options *options = r->options;
    fitline_step step = as_given(r, negated);
    if (step.step >= r->next_path_step)
        add_to_path(r, &step);
    if (options->trace)
        FL_TRY(add_to_trace(r, &step, error));
    if (options->log && step.step % options->log_every == 0)
        FL_TRY(add_to_log(r, &step, error));
    if (is_cancelled(r, &step))
        return fl_fail(error, FITLINE_CANCELLED, "cancelled");
    r->next_step = options->trace || options->observe ? step.step + 1 : r->next_path_step;
    if (options->log)
        r->next_step = next_multiple(step.step, options->log_every, r->next_step);
    if (options->run.progress)
        r->next_step = next_multiple(step.step, r->progress_period, r->next_step);
    return FITLINE_OK;
}

static fitline_status add_last(fl_recorder *r, const fitline_step *last, fitline_error *error) {
    fitline_step step = as_given(r, last);
    if (r->path_length == 0 || r->path[r->path_length - 1].step != step.step)
        add_to_path(r, &step);
    if (r->options->log && step.step % r->options->log_every != 0)
        FL_TRY(add_to_log(r, &step, error));
    if (r->options->trace)
        FL_TRY(fl_text_flush(&r->trace_text, &r->trace.writer, error));
    return fl_arena_status(r->arena, error);
}

fitline_status fl_recorder_close(fl_recorder *recorder, const fitline_step *last, fitline_status status,
                                 fitline_error *error) {
    if (status == FITLINE_OK)
        status = add_last(recorder, last, error);
    fl_text_free(&recorder->trace_text);
    return recorder->options->trace ? fl_output_close(&recorder->trace, status, error) : status;
}
