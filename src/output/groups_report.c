/* Writes the fits of groups, in order. Threads do the formatting. */
#include "output/group_lines.h"
#include "output/json_writer.h"
#include "platform/parallel.h"

enum { TASK_GROUPS = 256 };

typedef struct {
    const fitline_groups *groups;
    void (*add_groups)(fl_text *out, const fl_group_run *run);
    const fitline_writer *writer;
    const fl_kernels *kernels;
    fl_powers_of_ten powers;
    fl_text *slots;
} report;

static fitline_status format_some(void *context, const fl_task *task, fitline_error *error) {
    const report *r = context;
    fl_text text = r->slots[task->slot]; /* a copy, as neighbours share a cache line */
    size_t first = (size_t)task->index * TASK_GROUPS;
    size_t end = fl_min(first + TASK_GROUPS, r->groups->count);
    r->add_groups(&text, &(fl_group_run){r->groups, first, end, r->kernels, &r->powers});
    r->slots[task->slot] = text;
    return text.failed ? fl_no_memory(error) : FITLINE_OK;
}

static fitline_status write_some(void *context, fl_task *task, fitline_error *error) {
    const report *r = context;
    return fl_text_flush(&r->slots[task->slot], r->writer, error);
}

/* Frees the head and the tail. */
static fitline_status write_all(report *r, const fitline_run *run, fl_text *head, fl_text *tail,
                                fitline_error *error) {
    fl_arena arena = {0};
    fl_reduce reduce = {.context = r, .work = format_some, .commit = write_some};
    reduce.tasks = (int64_t)((r->groups->count + TASK_GROUPS - 1) / TASK_GROUPS);
    reduce.workers = fl_worker_count(run, reduce.tasks);
    fl_powers_of_ten_fill(&r->powers);
    r->slots = FL_NEW(&arena, fl_text, reduce.workers * FL_SLOTS_PER_WORKER);
    for (size_t i = 0; i < reduce.workers * FL_SLOTS_PER_WORKER && r->slots; i++)
        fl_text_attach(&r->slots[i], &arena);
    fitline_status status = arena.failed ? fl_no_memory(error) : fl_kernels_select(run, &r->kernels, error);
    if (status == FITLINE_OK)
        status = fl_text_flush(head, r->writer, error);
    if (status == FITLINE_OK)
        status = fl_reduce_run(&reduce, error);
    if (status == FITLINE_OK)
        status = fl_text_flush(tail, r->writer, error);
    fl_text_free(head);
    fl_text_free(tail);
    fl_arena_free(&arena);
    return status;
}

/* What comes before the groups, and after them. */
static void add_json_ends(const fitline_groups *groups, fl_text *head, fl_text *tail) {
    fl_json json = {.out = head, .layout = FL_JSON_RECORDS};
    fl_json_open_object(&json, NULL);
    fl_json_add_string(&json, "formula", groups->shared->spec.formula);
    fl_json_add_string(&json, "by", groups->shared->spec.by);
    fl_json_add_integer(&json, "n_ungrouped", groups->ungrouped);
    fl_json_open_array(&json, "groups");
    json = fl_json_resume_records(tail, groups->count > 0);
    fl_json_close_array(&json);
    fl_json_add_names(&json, "warnings", &groups->shared->warnings);
    fl_json_close_object(&json);
}

fitline_status fitline_groups_write(const fitline_groups *groups, fitline_format format,
                                    const fitline_run *run, const fitline_writer *writer,
                                    fitline_error *error) {
    report r = {.groups = groups, .add_groups = fl_text_add_groups, .writer = writer};
    fl_text head = {0}, tail = {0};
    if (format == FITLINE_JSON) {
        r.add_groups = fl_text_add_groups_json;
        add_json_ends(groups, &head, &tail);
    }
    return write_all(&r, run, &head, &tail, error);
}

fitline_status fitline_groups_write_csv(const fitline_groups *groups, const fitline_run *run,
                                        const fitline_writer *writer, fitline_error *error) {
    report r = {.groups = groups, .add_groups = fl_text_add_groups_csv, .writer = writer};

    fl_text head = {0};
    fl_text_add_csv_heading(&head, groups);
    return write_all(&r, run, &head, &(fl_text){0}, error);
}

fitline_status fitline_model_write_csv(const fitline_model *model, const fitline_run *run,
                                       const fitline_writer *writer, fitline_error *error) {
    fitline_model shared = *model;
    fitline_group nameless = {.summaries = model->summaries, .has_fit = true};
    fitline_groups lone = {.shared = &shared, .groups = &nameless, .count = 1};
    return fitline_groups_write_csv(model->groups ? model->groups : &lone, run, writer, error);
}
