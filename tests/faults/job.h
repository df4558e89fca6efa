/* Small jobs that between them make every public call, and a way to run one and see what came of it. */
#ifndef TEST_JOB_H
#define TEST_JOB_H

#include "base/text.h"

enum { MOST_JOBS = 128, JOB_PATH_BYTES = 256, JOB_TABLE_ROWS = 24, JOB_TABLE_COLUMNS = 7 };

typedef struct {
    char text[JOB_PATH_BYTES];
} job_path;

typedef struct {
    fitline_status status;
    fitline_error error;
    uint32_t digest, saved; /* of all that the job wrote, and of its file; 0 if that is still the old one */
    bool left_litter;
} job_outcome;

/* What a job works with. Whatever it leaves in the handles is destroyed for it. */
typedef struct {
    job_outcome outcome;
    job_path folder;
    fitline_run run;
    fitline_writer writer;
    fitline_draw_options drawing;
    fl_text bytes;
    fitline_data *data;
    fitline_model *model, *other_model;
    fitline_moments *moments, *other_moments;
    fitline_sandwich *sandwich, *other_sandwich;
    fitline_linear *linear, *other_linear;
    fitline_groups *groups;
    fitline_objective *objective;
    fitline_grid *grid;
    fitline_descent *descent;
    fitline_stepper *stepper;
    fitline_figure *figure;
} job_state;

typedef struct {
    const char *name; /* NULL ends the list */
    fitline_status (*run)(job_state *state, fitline_error *error);
} job;

extern job jobs[MOST_JOBS + 1];

void job_register(job added);

#define JOB(name)                                                                                            \
    static fitline_status name(job_state *s, fitline_error *error);                                          \
    __attribute__((constructor)) static void register_##name(void) {                                         \
        job_register((job){#name, name});                                                                    \
    }                                                                                                        \
    static fitline_status name(job_state *s, fitline_error *error)

job_outcome job_run(const job *which, int threads);

/* A file that every job may read: table.csv, the same as table.csv.zst, and as utf-16.csv. */
job_path job_input(const char *name);

/* A file to save over, which holds something old. */
job_path job_output(const job_state *state, const char *name);

/* Notes what that file holds now. Returns `status`. */
fitline_status job_saved(job_state *state, const job_path *path, fitline_status status);

void job_note(job_state *state, const void *bytes, size_t size);

#endif
