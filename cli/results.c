#include "results.h"

#include <signal.h>
#include <string.h>

fitline_fit_options cli_solving_options(const cli_call *call, const cli_result_options *options) {
    return (fitline_fit_options){
        .level = options->level.value,
        .run = call->run,
        .inference = {.test = options->test, .covariance = options->covariance, .anova = options->anova}};
}

int cli_check_level(cli_number level) {
    if (level.is_given && (level.value <= 0 || level.value >= 1))
        return cli_wrong_call("--level must lie between 0 and 1, as 0.95 does");
    return CLI_DONE;
}

int cli_check_result_options(const cli_call *call, const cli_result_options *options) {
    if (options->save && options->save_moments && strcmp(options->save, options->save_moments) == 0)
        return cli_wrong_call("--save and --save-moments need different files");
    int status = cli_check_level(options->level);
    if (status == CLI_DONE)
        status = cli_check_output(call, options->save);
    return status == CLI_DONE ? cli_check_output(call, options->save_moments) : status;
}

/* Ctrl-C waits for a save to end, so that no temporary file is left behind. */
static void hold_signals(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(how, &signals, NULL);
}

int cli_solve_moments(const cli_call *call, const cli_result_options *options, const fitline_moments *moments,
                      fitline_model **model) {
    fitline_error error;
    fitline_status status = FITLINE_OK;
    if (options->save_moments) {
        hold_signals(SIG_BLOCK);
        status = fitline_moments_save(moments, options->save_moments, &error);
        hold_signals(SIG_UNBLOCK);
    }
    if (status != FITLINE_OK)
        return cli_exit_status(status, &error);
    fitline_fit_options solving = cli_solving_options(call, options);
    status = fitline_moments_solve(moments, &solving, model, &error);
    if (status == FITLINE_BAD_DATA && options->save_moments)
        cli_warning("the moments were saved and can be merged, though they give no fit on their own");
    return cli_exit_status(status, &error);
}

int cli_deliver_model(const cli_call *call, const cli_result_options *options, const fitline_model *model) {
    fitline_error error;
    fitline_status status = FITLINE_OK;
    /* First, since a reader such as `head` may end the process while it prints. */
    if (options->save) {
        hold_signals(SIG_BLOCK);
        status = fitline_model_save(model, options->save, &error);
        hold_signals(SIG_UNBLOCK);
    }
    if (status == FITLINE_OK)
        status = fitline_model_write(model, call->format, &cli_standard_output, &error);
    if (status == FITLINE_OK && fflush(stdout) != 0)
        return cli_fail_to_write();
    const char *warning;
    for (size_t i = 0; !call->common.quiet && (warning = fitline_model_warning(model, i)); i++)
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

int cli_save_residuals(const cli_call *call, const char *path, const fitline_model *model,
                       fitline_data *data) {
    if (!path)
        return CLI_DONE;
    fitline_run inner = call->run, run = call->run;
    run.progress = has_no_signal;
    run.progress_context = &inner;
    fitline_error error;
    hold_signals(SIG_BLOCK);
    fitline_status status = fitline_residuals_save(model, data, &run, path, &error);
    hold_signals(SIG_UNBLOCK);
    return cli_exit_status(status, &error);
}
