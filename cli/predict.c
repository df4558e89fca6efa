#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"

static bool is_assignment(const char *operand) {
    return strchr(operand, '=') && access(operand, F_OK) != 0;
}

static void write_quoted(FILE *csv, const char *text, size_t size, char end) {
    fputc('"', csv);
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"')
            fputc('"', csv);
        fputc(text[i], csv);
    }
    fprintf(csv, "\"%c", end);
}

/* NAME=VALUE operands become a table of one row, so that they are read as a file's cells are. */
static int open_assignments(const cli_call *call, const char *const *items, size_t count, char **text,
                            fitline_data **data) {
    size_t size;
    FILE *csv = open_memstream(text, &size);
    for (size_t i = 0; csv && i < count; i++)
        write_quoted(csv, items[i], strcspn(items[i], "="), i + 1 < count ? ',' : '\n');
    for (size_t i = 0; csv && i < count; i++) {
        const char *value = strchr(items[i], '=') + 1;
        write_quoted(csv, value, strlen(value), i + 1 < count ? ',' : '\n');
    }
    if (!csv || fclose(csv) != 0)
        return cli_out_of_memory();
    fitline_csv_options reading = call->settings.reading;
    if (reading.delimiter || reading.header || reading.fixed_skip || reading.encoding || reading.sheet)
        return cli_wrong_call(
            "--delimiter, --header, --skip, --encoding and --sheet are for files, not for NAME=VALUE");
    reading.delimiter = ',';
    reading.header = FITLINE_HEADER_PRESENT;
    reading.fixed_skip = true;
    fitline_error error;
    return cli_exit_status(fitline_data_from_bytes("the command line", *text, size, &reading, data, &error),
                           &error);
}

static void warn_of_rows(int64_t count, const char *reason) {
    char message[256];
    snprintf(message, sizeof message, "no prediction for %" PRId64 " row%s %s", count, count == 1 ? "" : "s",
             reason);
    if (count > 0)
        cli_warning(message);
}

static int predict(const cli_call *call, const fitline_model *model, fitline_data *data) {
    fitline_predict_counts counts;
    fitline_error error;
    fitline_status status = fitline_predict_write(model, data, &call->settings.predict, call->format,
                                                  &cli_standard_output, &counts, &error);
    if (status == FITLINE_OK && fflush(stdout) != 0)
        return cli_fail_to_write();
    if (status == FITLINE_OK && !call->shown->quiet) {
        warn_of_rows(counts.incomplete, "with a missing value");
        warn_of_rows(counts.unfitted, "of a group that has no fit");
        warn_of_rows(counts.inestimable,
                     "that the model cannot estimate, as it breaks the dependency for which a term was "
                     "dropped, or the fit left the sum of its effects open");
    }
    return cli_exit_status(status, &error);
}

static int run(const cli_call *call) {
    if (call->operands.count < 2)
        return cli_wrong_call(
            "predict needs a model, and files or values: fitline predict MODEL (FILE... | NAME=VALUE...)");
    const char *const *inputs = call->operands.items + 1;
    size_t count = call->operands.count - 1, assignments = 0;
    for (size_t i = 0; i < count; i++)
        assignments += is_assignment(inputs[i]);
    if (assignments > 0 && assignments < count)
        return cli_wrong_call("give files or NAME=VALUE pairs, not both");
    fitline_error error;
    fitline_model *model = NULL;
    fitline_data *data = NULL;
    char *text = NULL;
    int status = cli_exit_status(fitline_model_load(call->operands.items[0], &model, &error), &error);
    if (status == CLI_DONE)
        status = assignments ? open_assignments(call, inputs, count, &text, &data)
                             : cli_open_files(call, inputs, count, &data);
    if (status == CLI_DONE)
        status = predict(call, model, data);
    fitline_data_destroy(data);
    fitline_model_destroy(model);
    free(text);
    return status;
}

const cli_command cli_predict = {
    .name = "predict",
    .operands = "MODEL (FILE... | NAME=VALUE...)",
    .summary = "predict from a saved model",
    .examples = "  fitline predict model.json area=85 town=Busan --interval prediction\n"
                "  fitline predict model.json new.csv --keep > predicted.csv\n",
    .run = run,
};
