#include "estimators/arrays/table.h"

#include "data/workers.h"
#include "linalg/sweep.h"

enum { MOST_PREFETCHED_COLUMNS = 256 };

/* One thread's. Its columns are the variables, and then the weights. */
typedef struct {
    fl_block block;
    fl_rows rows;
    fl_prefetch prefetch;
    fl_array_block columns;
    const char **next_starts;
    double *largest;
} block_reader;

typedef struct {
    const fl_array_table *table;
    fl_workers workers;
} array_pass;

static block_reader *create_reader(const array_pass *p, fl_arena *arena) {
    size_t count = p->workers.pass->consumer.columns, stride = p->workers.column_stride;
    block_reader *r = FL_NEW(arena, block_reader, 1);
    if (!r)
        return NULL;
    r->columns = (fl_array_block){fl_arena_scratch(arena, count * stride, sizeof(double)), stride,
                                  FL_NEW(arena, const double *, count)};
    r->next_starts = FL_NEW(arena, const char *, count);
    r->largest = fl_vector(arena, count);
    r->block = (fl_block){.prefetch = &r->prefetch, .reader = &r->rows};
    return r;
}

/* Lets the sums of this block hide the wait for the next one, if the cache has room for both. */
static void plan_prefetch(const fl_job *job, fitline_rows rows, block_reader *r) {
    const fitline_array *x = &job->data->x, *y = &job->data->y;
    fl_prefetch *plan = &r->prefetch;
    size_t next = rows.first + rows.count;
    *plan = (fl_prefetch){.starts = r->next_starts, .bytes = rows.count * fl_array_cell_bytes(x)};
    if (rows.indices || fl_is_sparse(x) || x->columns + y->columns >= MOST_PREFETCHED_COLUMNS ||
        next + rows.count > x->rows)
        return;
    bool is_packed = fl_array_is_by_rows(x) && x->row_stride == (ptrdiff_t)x->columns;
    for (size_t j = 0; j < x->columns && (is_packed || x->row_stride == 1); j++)
        r->next_starts[plan->count++] =
            is_packed ? (const char *)fl_array_at(x, next, 0) + j * plan->bytes : fl_array_at(x, next, j);
    r->next_starts[plan->count++] = fl_array_at(y, next, 0);
}

static void read_block(const fl_job *job, fitline_rows rows, block_reader *r) {
    const fitline_linear_data *data = job->data;
    fitline_array weights = {.values = data->weights, .rows = job->rows, .columns = 1, .row_stride = 1};
    const fitline_array *arrays[] = {&data->x, &data->y, &weights};
    fl_array_block out = r->columns;
    for (size_t i = 0; i < (data->weights ? 3 : 2); i++) {
        fl_array_read(job->engine.kernels, arrays[i], rows, out);
        out.cells += arrays[i]->columns * out.stride;
        out.columns += arrays[i]->columns;
    }
    r->block.rows = rows.count;
    r->rows = (fl_rows){.block = &r->block,
                        .count = rows.count,
                        .variables = r->columns.columns,
                        .room = r->columns.cells,
                        .room_stride = r->columns.stride,
                        .weights = r->columns.columns[job->size + job->targets]};
    plan_prefetch(job, rows, r);
}

static bool are_finite(const fl_job *job, block_reader *r) {
    size_t count = job->size + job->targets;
    for (size_t v = 0; v < count; v++) {
        double largest = job->engine.kernels->largest(r->rows.variables[v], r->rows.count);
        /* Zeros would take the least exponent, and rows that are not measured would not raise it. */
        r->largest[v] = largest == 0 && !job->is_exact ? 1 : largest;
    }
    r->rows.largest = r->largest;
    return fl_all_finite(r->largest, count);
}

/* Returns whether there were any. They may hold anything finite, which must not set a scale. */
static bool drop_weightless(const fl_job *job, block_reader *r) {
    const double *weights = r->rows.weights;
    size_t count = r->rows.count, last = job->size + job->targets, kept = 0;
    for (size_t row = 0; row < count; row++)
        kept += weights[row] > 0;
    for (size_t j = 0; j <= last && kept < count; j++) {
        const double *from = r->columns.columns[j];
        double *to = r->columns.cells + j * r->columns.stride;
        r->columns.columns[j] = to;
        for (size_t row = 0; row < count; row++)
            if (weights[row] > 0)
                *to++ = from[row];
    }
    r->rows.count = kept;
    r->rows.weights = r->columns.columns[last];
    return kept < count;
}

static fitline_status measure(const fl_job *job, block_reader *r, fitline_error *error) {
    if (!are_finite(job, r))
        return fl_fail(error, FITLINE_BAD_DATA, "a value is not finite");
    if (r->rows.weights && drop_weightless(job, r))
        are_finite(job, r);
    return FITLINE_OK;
}

static fitline_status work(void *context, const fl_task *task, fitline_error *error) {
    array_pass *p = context;
    const fl_array_table *table = p->table;
    fl_workspace *workspace = &p->workers.per_worker[task->worker];
    if (!workspace->of_source)
        workspace->of_source = create_reader(p, &workspace->arena);
    FL_TRY(fl_workers_begin(&p->workers, task, error));
    block_reader *r = workspace->of_source;
    size_t first = (size_t)task->index * table->task_rows;
    size_t most = p->workers.pass->first_block_only ? FL_SUM_ROWS : table->task_rows;
    size_t end = fl_min(first + most, table->rows.count);
    /* Later tasks start from the origin of the first rows, unless those may have no weight. */
    bool has_origin = task->index > 0 && fl_job_weight(table->job, fl_row_at(&table->rows, 0)) > 0;
    for (; first < end; first += r->block.rows) {
        read_block(table->job, fl_rows_part(&table->rows, first, fl_min(p->workers.block_rows, end - first)),
                   r);
        if (table->job->is_exact || !has_origin)
            FL_TRY(measure(table->job, r, error));
        has_origin |= r->rows.count > 0;
        FL_TRY(fl_workers_add(&p->workers, task, &r->block, error));
    }
    return FITLINE_OK;
}

static fitline_status commit(void *context, fl_task *task, fitline_error *error) {
    return fl_workers_commit(&((array_pass *)context)->workers, task, error);
}

static bool keep_going(void *context) {
    return fl_workers_report(&((array_pass *)context)->workers, 0, 0);
}

static fitline_status pass_over_arrays(fitline_data *data, fl_pass *pass, fitline_error *error) {
    array_pass p = {.table = (const fl_array_table *)data};
    int64_t tasks = pass->first_block_only ? 1 : (data->rows - 1) / (int64_t)p.table->task_rows + 1;
    fitline_status status = fl_workers_init(&p.workers, pass, tasks, data->rows, error);
    fl_reduce reduce = {.context = &p,
                        .tasks = tasks,
                        .workers = p.workers.count,
                        .work = work,
                        .commit = commit,
                        .keep_going = keep_going};
    if (status == FITLINE_OK)
        status = fl_reduce_run(&reduce, error);
    fl_arena_free(&p.workers.arena);
    return status;
}

static fitline_status rows_of_block(void *reader, const fl_block *block, const fl_rows **rows,
                                    fitline_error *error) {
    (void)reader, (void)error;
    *rows = block->reader;
    return FITLINE_OK;
}

fl_gather_source fl_array_table_open(fl_array_table *table, const fl_job *job, fitline_rows rows) {
    *table = (fl_array_table){.data = {.rows = (int64_t)rows.count, .pass = pass_over_arrays},
                              .job = job,
                              .rows = rows,
                              .task_rows = fl_rows_per_task(rows.count, 1 + job->size + job->targets)};
    return (fl_gather_source){.data = &table->data,
                              .pass = {.run = &job->engine.run, .kernels = job->engine.kernels},
                              .is_one_task = rows.count <= table->task_rows,
                              .read = rows_of_block};
}
