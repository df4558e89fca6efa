#include "compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OTHER_RUNS = FITLINE_MOST_COMPARED - 1, WORD_BYTES = 32 };

/* An item of the list: [METHOD][:RATE[:MOMENTUM[:nesterov]]]. What it leaves out is 0 or empty. */
typedef struct {
    char method[WORD_BYTES];
    double numbers[2];
    size_t number_count;
    bool nesterov;
} other_run;

static bool read_word(const char *text, size_t size, bool is_first, other_run *item) {
    char word[WORD_BYTES];
    if (size == 0 || size >= sizeof word)
        return false;
    memcpy(word, text, size);
    word[size] = '\0';
    char *end = NULL;
    double number = strtod(word, &end);
    if (*end == '\0') {
        bool is_rate = item->number_count == 0;
        if (item->number_count == CLI_LENGTH(item->numbers) || !isfinite(number) || number < 0 ||
            (is_rate && number == 0))
            return false;
        item->numbers[item->number_count++] = number;
    } else if (strcmp(word, "nesterov") == 0) {
        item->nesterov = true;
    } else {
        memcpy(item->method, word, sizeof word);
        return is_first;
    }
    return true;
}

static int read_other_runs(const char *list, other_run other_runs[static MOST_OTHER_RUNS], size_t *count) {
    *count = 0;
    bool is_first = true;
    for (const char *at = list; at; at = *at ? at + 1 : NULL) {
        if (is_first && *count == MOST_OTHER_RUNS)
            return cli_wrong_call("--compare takes at most %d runs", MOST_OTHER_RUNS);
        if (is_first)
            other_runs[(*count)++] = (other_run){0};
        at += strspn(at, " ");
        size_t size = strcspn(at, ":,");
        if (!read_word(at, size, is_first, &other_runs[*count - 1]))
            return cli_wrong_call("cannot read '%s'; --compare takes rates and methods, such as 0.1,0.5 or "
                                  "adam:0.05,gd:0.01:0.9",
                                  list);
        at += size;
        is_first = *at != ':';
    }
    return CLI_DONE;
}

int cli_check_comparison(const char *list) {
    other_run other_runs[MOST_OTHER_RUNS];
    size_t count = 0;
    return read_other_runs(list, other_runs, &count);
}

/* A bare rate varies the main run. A method stands alone, as if it had been typed with only what follows it.
 */
static fitline_descent_options options_of(const other_run *item, fitline_descent_options options) {
    fitline_rule *rule = &options.rule;
    if (item->method[0]) {
        bool probes = strcmp(item->method, "neighbours") == 0 || strcmp(item->method, "axes") == 0;
        *rule = (fitline_rule){.method = item->method, .maximize = rule->maximize};
        options.probe = 0;
        options.schedule = (fitline_schedule){0};
        *(probes ? &options.probe : &rule->rate) = item->numbers[0];
    } else {
        *(options.probe > 0 ? &options.probe : &rule->rate) = item->numbers[0];
    }
    if (item->number_count > 1)
        rule->momentum = item->numbers[1];
    rule->nesterov |= item->nesterov;
    options.trace = NULL;
    options.log = NULL;
    options.log_every = 0;
    return options;
}

int cli_plot_comparison(const cli_call *call, const char *list, fitline_objective *objective,
                        const fitline_descent_options *options, const fitline_descent *descent) {
    other_run other_runs[MOST_OTHER_RUNS];
    fitline_descent *owned[MOST_OTHER_RUNS] = {0};
    const fitline_descent *all[1 + MOST_OTHER_RUNS] = {descent};
    size_t count = 0;
    int status = read_other_runs(list, other_runs, &count);
    fflush(stdout);
    for (size_t i = 0; i < count && status == CLI_DONE; i++) {
        fitline_descent_options varied = options_of(&other_runs[i], *options);
        fitline_error error;
        status = cli_exit_status(fitline_minimize(objective, &varied, &owned[i], &error), &error);
        all[1 + i] = owned[i];
    }
    if (status == CLI_DONE)
        status = cli_plot_descents(call, all, 1 + count);
    for (size_t i = 0; i < count; i++)
        fitline_descent_destroy(owned[i]);
    return status;
}
