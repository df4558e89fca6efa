#include "faults/job.h"

#include <dirent.h>
#include <errno.h>
#include <isa-l/crc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "faults/failing.h"
#include "platform/files.h"
#include "support/check.h"

enum { TABLE_BYTES = 2048 };
static const char OLD[] = "old";

job jobs[MOST_JOBS + 1];
static size_t job_count;
static job_path inputs;

void job_register(job added) {
    if (job_count == MOST_JOBS)
        abort();
    jobs[job_count++] = added;
}

static job_path path_in(const job_path *folder, const char *name) {
    job_path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder->text, name) >= (int)sizeof path.text)
        abort();
    return path;
}

static job_path make_folder(const char *parent) {
    job_path folder;
    snprintf(folder.text, sizeof folder.text, "%s/fitline-test-XXXXXX", parent);
    if (!mkdtemp(folder.text))
        abort();
    return folder;
}

/* Returns whether it held a hidden file, as a temporary one is. */
static bool remove_folder(const job_path *folder) {
    bool has_litter = false;
    DIR *listing = opendir(folder->text);
    for (const struct dirent *entry; (entry = readdir(listing));)
        has_litter |= unlink(path_in(folder, entry->d_name).text) == 0 && entry->d_name[0] == '.';
    closedir(listing);
    rmdir(folder->text);
    return has_litter;
}

static job_path put_file(const job_path *folder, const char *name, const void *bytes, size_t size) {
    job_path path = path_in(folder, name);
    FILE *file = fopen(path.text, "we");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
    return path;
}

static size_t make_table(char *table) {
    static const char *const towns[] = {"\"Bu,san\"", "Daegu", "Seoul"};
    uint64_t seed = 1;
    int size = sprintf(table, "A title\nday,x,Z,w,town,firm,y\n");
    for (int i = 0; i < JOB_TABLE_ROWS; i++) {
        int x = 1 + (int)test_below(&seed, 9), z = (int)test_below(&seed, 50);
        size += sprintf(table + size, "2024-01-%02d,%d.25,%d,%d,%s,f%d,%d.5\n", i + 1, x, z, 1 + i % 2,
                        i == 7 ? "NA" : towns[i % 3], i % 4, 3 * x + i % 3 + (int)test_below(&seed, 4));
    }
    return (size_t)size;
}

__attribute__((constructor)) static void make_inputs(void) {
    inputs = make_folder(fl_temporary_folder());
    char table[TABLE_BYTES], packed[TABLE_BYTES], wide[2 * TABLE_BYTES] = {0};
    size_t size = make_table(table);
    put_file(&inputs, "table.csv", table, size);
    put_file(&inputs, "table.csv.zst", packed, ZSTD_compress(packed, sizeof packed, table, size, 1));
    for (size_t i = 0; i < size; i++)
        wide[2 * i] = table[i];
    put_file(&inputs, "utf-16.csv", wide, 2 * size);

    /* Stand-ins, which keep the jobs quick. The picture is the script itself. */
    static const char plotly[] = "/* plotly.js */";
    /* It gives back its script, but for the frames of a GIF: each of those is a PNG of one pixel. */
    static const char gnuplot[] = "#!/bin/sh\n"
                                  "read -r encoding; read -r terminal\n"
                                  "case $terminal in *transparent*) ;; *) exec cat ;; esac\n"
                                  "grep '^set multiplot' | while read -r frame; do\n"
                                  "printf '\\211PNG\\15\\12\\32\\12\\0\\0\\0\\15IHDR\\0\\0\\0\\1\\0\\0\\0\\1"
                                  "\\10\\0\\0\\0\\0\\72\\176\\233U\\0\\0\\0\\12IDATx\\234c\\140\\0\\0\\0"
                                  "\\2\\0\\1H\\257\\244q\\0\\0\\0\\0IEND\\256B\\140\\202'\n"
                                  "done\n";
    put_file(&inputs, "plotly.min.js", plotly, strlen(plotly));
    chmod(put_file(&inputs, "gnuplot", gnuplot, strlen(gnuplot)).text, 0700);
}

__attribute__((destructor)) static void remove_inputs(void) {
    remove_folder(&inputs);
}

job_path job_input(const char *name) {
    return path_in(&inputs, name);
}

job_path job_output(const job_state *state, const char *name) {
    return put_file(&state->folder, name, OLD, strlen(OLD));
}

void job_note(job_state *state, const void *bytes, size_t size) {
    state->outcome.digest = crc32_gzip_refl(state->outcome.digest, bytes, size);
}

fitline_status job_saved(job_state *state, const job_path *path, fitline_status status) {
    FILE *file = fopen(path->text, "re");
    if (!file)
        abort();
    char bytes[4096];
    size_t size = fread(bytes, 1, sizeof bytes, file);
    bool is_old = size == strlen(OLD) && memcmp(bytes, OLD, size) == 0;
    for (; size > 0 && !is_old; size = fread(bytes, 1, sizeof bytes, file))
        state->outcome.saved = crc32_gzip_refl(state->outcome.saved, (const uint8_t *)bytes, size);
    fclose(file);
    return status;
}

static int write_to_digest(void *state, const char *bytes, size_t size) {
    job_note(state, bytes, size);
    return fault_strikes(FAULT_WRITER) ? EPIPE : 0;
}

static bool goes_on(void *context, int64_t done, int64_t total) {
    (void)context, (void)done, (void)total;
    return !fault_strikes(FAULT_CANCEL);
}

job_outcome job_run(const job *which, int threads) {
    job_path gnuplot = job_input("gnuplot"), plotly = job_input("plotly.min.js");
    /* On a disk, thousands of saves would spend their time waiting for it. */
    const char *parent = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : fl_temporary_folder();
    job_state state = {
        .folder = make_folder(parent),
        .run = {.threads = threads, .progress = goes_on},
        .writer = {.write = write_to_digest, .context = &state},
        .drawing = {.gnuplot = gnuplot.text, .plotly = plotly.text, .threads = threads, .progress = goes_on}};
    state.outcome.status = which->run(&state, &state.outcome.error);
    fitline_figure_destroy(state.figure);
    fitline_stepper_destroy(state.stepper);
    fitline_descent_destroy(state.descent);
    fitline_grid_destroy(state.grid);
    fitline_objective_destroy(state.objective);
    fitline_groups_destroy(state.groups);
    fitline_sandwich_destroy(state.sandwich);
    fitline_sandwich_destroy(state.other_sandwich);
    fitline_linear_destroy(state.linear);
    fitline_linear_destroy(state.other_linear);
    fitline_moments_destroy(state.moments);
    fitline_moments_destroy(state.other_moments);
    fitline_model_destroy(state.model);
    fitline_model_destroy(state.other_model);
    fitline_data_destroy(state.data);
    fl_text_free(&state.bytes);
    state.outcome.left_litter = remove_folder(&state.folder);
    return state.outcome;
}
