#include "results.h"

#include <signal.h>

/* Ctrl-C waits for a save to end, so that no temporary file is left behind. */
static void hold_signals(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(how, &signals, NULL);
}

int cli_save_moments(const cli_call *call, const fitline_moments *moments) {
    if (!call->shown->save_moments)
        return CLI_DONE;
    fitline_error error;
    hold_signals(SIG_BLOCK);
    fitline_status status = fitline_moments_save(moments, call->shown->save_moments, &error);
    hold_signals(SIG_UNBLOCK);
    return cli_exit_status(status, &error);
}

int cli_solve_moments(const cli_call *call, const fitline_moments *moments, fitline_model **model) {
    fitline_error error;
    fitline_status status = fitline_moments_solve(moments, &call->settings.fit, model, &error);
    if (status == FITLINE_BAD_DATA && call->shown->save_moments)
        cli_warning("the moments were saved and can be merged, though they give no fit on their own");
    return cli_exit_status(status, &error);
}

int cli_save_model(const cli_call *call, const fitline_model *model) {
    if (!call->shown->save)
        return CLI_DONE;
    fitline_error error;
    hold_signals(SIG_BLOCK);
    fitline_status status = fitline_model_save(model, call->shown->save, &error);
    hold_signals(SIG_UNBLOCK);
    return cli_exit_status(status, &error);
}

int cli_deliver_model(const cli_call *call, const fitline_model *model) {
    /* First, since a reader such as `head` may end the process while it prints. */
    int saved = cli_save_model(call, model);
    if (saved != CLI_DONE)
        return saved;
    fitline_error error;
    fitline_status status =
        call->shown->json
            ? fitline_model_write(model, FITLINE_JSON, &cli_standard_output, &error)
            : fitline_model_write_tables(model, &call->settings.table, &cli_standard_output, &error);
    if (status == FITLINE_OK && fflush(stdout) != 0)
        return cli_fail_to_write();
    const char *warning;
    for (size_t i = 0; !call->shown->quiet && (warning = fitline_model_warning(model, i)); i++)
        cli_warning(warning);
    return cli_exit_status(status, &error);
}

/* Cancels the pass once a signal is waiting, so that the temporary file is removed before it lands. */
static bool has_no_signal(void *context, int64_t done, int64_t total) {
    const fitline_run *run = context;
    sigset_t waiting;
    sigpending(&waiting);
    return !sigismember(&waiting, SIGINT) && !sigismember(&waiting, SIGTERM) &&
           (!run->progress || run->progress(run->progress_context, done, total));
}

int cli_save_residuals(const cli_call *call, const fitline_model *model, fitline_data *data) {
    const char *path = call->shown->residuals;
    if (!path)
        return CLI_DONE;
    fitline_run inner = call->settings.run, run = call->settings.run;
    run.progress = has_no_signal;
    run.progress_context = &inner;
    fitline_error error;
    hold_signals(SIG_BLOCK);
    fitline_status status = fitline_residuals_save(model, data, &run, path, &error);
    hold_signals(SIG_UNBLOCK);
    return cli_exit_status(status, &error);
}

int cli_save_fixed_effects(const cli_call *call, const fitline_model *model) {
    if (!call->shown->fixed_effects)
        return CLI_DONE;
    fitline_error error;
    hold_signals(SIG_BLOCK);
    fitline_status status = fitline_fixed_effects_save(model, call->shown->fixed_effects, &error);
    hold_signals(SIG_UNBLOCK);
    return cli_exit_status(status, &error);
}

int cli_convergence_status(int status, const fitline_model *model) {
    if (status == CLI_DONE && fitline_model_summary(model, 0)->stopped_short)
        return CLI_NOT_CONVERGED;
    const fitline_estimate *estimate;
    for (size_t r = 0; status == CLI_DONE && (estimate = fitline_model_estimate(model, r)); r++)
        if (!estimate->converged)
            return CLI_NOT_CONVERGED;
    return status;
}
