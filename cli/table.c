#include <stdlib.h>
#include <string.h>

#include "plot.h"

/* A file's name, without its folder and its ending. NULL when memory runs out. */
static char *stem_of(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    return strndup(name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
}

static int show(const cli_call *call, fitline_model **models, char **names) {
    size_t count = call->operands.count;
    fitline_error error;
    for (size_t i = 0; i < count; i++) {
        fitline_status status = fitline_model_load(call->operands.items[i], &models[i], &error);
        if (status != FITLINE_OK)
            return cli_exit_status(status, &error);
        if (!(names[i] = stem_of(call->operands.items[i])))
            return cli_out_of_memory();
    }
    fitline_table_options options = call->settings.table;
    if (options.names.count == 0)
        options.names = (fitline_texts){(const char *const *)names, count};
    const fitline_model *const *shown = (const fitline_model *const *)models;
    int status = cli_exit_status(
        fitline_models_write(shown, count, &options, call->format, &cli_standard_output, &error), &error);
    return status == CLI_DONE ? cli_plot_models(call, shown, count, &options) : status;
}

static int run(const cli_call *call) {
    size_t count = call->operands.count;
    if (count == 0)
        return cli_wrong_call("table needs files from 'fitline fit --save': fitline table MODEL...");
    fitline_model **models = calloc(count, sizeof(fitline_model *));
    char **names = calloc(count, sizeof *names);
    int status = models && names ? show(call, models, names) : cli_out_of_memory();
    for (size_t i = 0; i < count && models && names; i++) {
        fitline_model_destroy(models[i]);
        free(names[i]);
    }
    free(models);
    free(names);
    return status;
}

const cli_command cli_table = {
    .name = "table",
    .operands = "MODEL...",
    .summary = "saved models side by side, as a table or a coefficient plot",
    .examples = "  fitline fit 'price ~ area' homes.csv --save short.json\n"
                "  fitline fit 'price ~ area + age + town' homes.csv --se hc3 --save long.json\n"
                "  fitline table short.json long.json --stars\n"
                "  fitline table short.json long.json --drop town --rename 'area=Floor area' --format latex\n"
                "  fitline table short.json long.json --plot coefficients.pdf\n",
    .run = run,
};
