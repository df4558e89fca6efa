/* One pass over the likelihood of a family. The question has the design, the working columns and the point,
 * and the answer is an fl_glm_sums, of which only the whole array and the peaks are known. */
#include "estimators/glm/glm.h"
#include "estimators/glm/likelihood/likelihood.h"
#include "pieces/round.h"
#include "saved/document.h"
#include "saved/model_content.h"
#include "saved/packed.h"

typedef struct {
    const fitline_pieces *pieces;
    const fl_design *design;
} asker;

static json_t *doubles_json(const double *values, size_t count) {
    fl_text packed = {0};
    fl_pack_doubles(&packed, values, count);
    return fl_packed_json(&packed);
}

static json_t *point_json(const fl_likelihood *l, fl_dd_array point) {
    return point.hi ? fl_packed_array_json(point, fl_point_size(l)) : json_null();
}

static json_t *likelihood_json(const fl_likelihood *l) {
    return json_pack("{ss ss sb sb sf so so so}", "family", l->family->name, "link", fl_link_name(l->link),
                     "baseline", l->predictors < l->source->classes, "exact", l->is_exact, "mean", l->mean,
                     "centres", doubles_json(l->centres, l->columns), "scales",
                     doubles_json(l->scales, l->columns), "separator", point_json(l, l->separator));
}

static json_t *pass_json(const fl_likelihood *l, const fl_glm_pass *pass) {
    return json_pack("{si sb sb sb sb sf so so}", "kind", (int)pass->kind, "information",
                     pass->information_step > 0, "observed", pass->is_observed, "bounded", pass->bounds_steps,
                     "statistics", pass->wants_statistics, "least_gain", pass->least_gain, "point",
                     point_json(l, pass->point), "direction", point_json(l, pass->direction));
}

/* A step that is too long gives values that are not finite, which the line search must see. */
static bool read_doubles(json_t *string, double *values, size_t count) {
    fl_unpacker unpacker = fl_unpacker_of_doubles(string, count);
    unpacker.takes_any = true;
    fl_unpack_doubles(&unpacker, values, count);
    return !unpacker.failed;
}

/* Leaves `out` as it is if the member is null. */
static fitline_status read_array(fl_arena *arena, json_t *json, const char *key, size_t count,
                                 fl_dd_array *out, fitline_error *error) {
    if (json_is_null(json_object_get(json, key)))
        return FITLINE_OK;
    fl_unpacker unpacker = fl_unpacker_of(json_object_get(json, key), count);
    if (unpacker.failed)
        return fl_malformed(error, key);
    *out = fl_dd_array_create(arena, count);
    FL_TRY(fl_arena_status(arena, error));
    unpacker.takes_any = true;
    fl_unpack(&unpacker, *out, count);
    return FITLINE_OK;
}

static fitline_status read_source(fl_arena *arena, json_t *question, fitline_data *data,
                                  const fitline_run *run, fl_design_source *s, fitline_error *error) {
    const char *family =
        json_string_value(json_object_get(json_object_get(question, "likelihood"), "family"));
    *s = (fl_design_source){.source.rows = data->rows > 0 ? data->rows : 0, .family = fl_find_family(family)};
    fl_spec spec;
    fl_coding coding = {0};
    FL_TRY(fl_spec_read(arena, json_object_get(question, "model"), &spec, error));
    if (!s->family || s->family->form != spec.response_form)
        return fl_malformed(error, "family");
    FL_TRY(fl_schema_create(arena, &spec, NULL, &s->schema, error));
    FL_TRY(fl_read_coding(arena, question, &s->schema, &coding, error));
    FL_TRY(fl_design_create(arena, &s->schema, coding, &s->design, error));
    return fl_design_source_open(arena, data, run, s, error);
}

static fitline_status read_likelihood(fl_arena *arena, json_t *json, const fl_design_source *source,
                                      const fl_engine *engine, fl_likelihood *l, fitline_error *error) {
    fl_link link;
    if (!fl_find_link(json_string_value(json_object_get(json, "link")), &link))
        return fl_malformed(error, "link");
    FL_TRY(fl_likelihood_create(arena, &source->source, engine, source->family, link,
                                json_is_true(json_object_get(json, "baseline")), l, error));
    l->is_exact = json_is_true(json_object_get(json, "exact"));
    l->mean = fl_number_or_nan(json_object_get(json, "mean"));
    if (!read_doubles(json_object_get(json, "centres"), l->centres, l->columns) ||
        !read_doubles(json_object_get(json, "scales"), l->scales, l->columns))
        return fl_malformed(error, "likelihood");
    return read_array(arena, json, "separator", fl_point_size(l), &l->separator, error);
}

static fitline_status read_pass(fl_arena *arena, json_t *json, size_t point_size, fl_glm_pass *pass,
                                fitline_error *error) {
    json_int_t kind = json_integer_value(json_object_get(json, "kind"));
    *pass = (fl_glm_pass){.kind = (fl_glm_pass_kind)kind,
                          .information_step = json_is_true(json_object_get(json, "information")),
                          .is_observed = json_is_true(json_object_get(json, "observed")),
                          .bounds_steps = json_is_true(json_object_get(json, "bounded")),
                          .wants_statistics = json_is_true(json_object_get(json, "statistics")),
                          .least_gain = json_number_value(json_object_get(json, "least_gain"))};
    FL_TRY(read_array(arena, json, "point", point_size, &pass->point, error));
    FL_TRY(read_array(arena, json, "direction", point_size, &pass->direction, error));
    bool lacks_vector =
        (kind == FL_FITTED && !pass->point.hi) || (kind == FL_MOVEMENT && !pass->direction.hi);
    return kind < 0 || kind > FL_MOVEMENT || lacks_vector ? fl_malformed(error, "pass") : FITLINE_OK;
}

static fitline_status answer(fl_arena *arena, json_t *question, fitline_data *data, const fitline_run *run,
                             void **out, fitline_error *error) {
    fl_design_source *source = FL_NEW(arena, fl_design_source, 1);
    *out = FL_NEW(arena, fl_glm_sums, 1);
    FL_TRY(fl_arena_status(arena, error));
    fl_engine engine;
    fl_likelihood likelihood;
    fl_glm_pass pass;
    FL_TRY(fl_engine_create(run, &engine, error));
    FL_TRY(read_source(arena, question, data, run, source, error));
    FL_TRY(
        read_likelihood(arena, json_object_get(question, "likelihood"), source, &engine, &likelihood, error));
    FL_TRY(read_pass(arena, json_object_get(question, "pass"), fl_point_size(&likelihood), &pass, error));
    return fl_likelihood_pass(arena, &likelihood, &pass, *out, error);
}

static fitline_status merge(void *into, const void *from, fitline_error *error) {
    fl_glm_sums *total = into;
    const fl_glm_sums *more = from;
    if (total->size != more->size || total->peak_count != more->peak_count)
        return fl_fail(error, FITLINE_BAD_DATA, "the sums are of different likelihoods");
    const fl_kernels *kernels;
    FL_TRY(fl_kernels_select(NULL, &kernels, error));
    fl_glm_sums_add(kernels, total, more);
    return FITLINE_OK;
}

static json_t *answer_json(const void *argument) {
    const fl_glm_sums *sums = argument;
    return json_pack("{sI sI so so}", "size", (json_int_t)sums->size, "peak_count",
                     (json_int_t)sums->peak_count, "sums", fl_packed_array_json(sums->all, sums->size),
                     "peaks", doubles_json(sums->peaks, sums->peak_count));
}

static fitline_status read_answer(fl_arena *arena, json_t *json, void **out, fitline_error *error) {
    json_int_t size, peak_count;
    if (json_unpack(json, "{sI sI}", "size", &size, "peak_count", &peak_count) != 0 ||
        !fl_is_row_count(size) || size % FL_MAX_LANES != 0 || peak_count < 0 ||
        peak_count > FL_GLM_PEAKS + size)
        return fl_malformed(error, "size");
    fl_dd_array all = {0};
    FL_TRY(read_array(arena, json, "sums", (size_t)size, &all, error));
    double *peaks = all.hi ? fl_vector(arena, (size_t)peak_count) : NULL;
    fl_glm_sums *sums = *out = FL_NEW(arena, fl_glm_sums, 1);
    FL_TRY(fl_arena_status(arena, error));
    if (!peaks || !read_doubles(json_object_get(json, "peaks"), peaks, (size_t)peak_count))
        return fl_malformed(error, "peaks");
    *sums = (fl_glm_sums){.all = all, .size = (size_t)size, .peak_count = (size_t)peak_count, .peaks = peaks};
    return FITLINE_OK;
}

const fl_round fl_likelihood_round = {
    .name = "likelihood", .answer = answer, .merge = merge, .json = answer_json, .read = read_answer};

static fitline_status sum_pieces(const void *context, const fl_likelihood *l, const fl_glm_pass *pass,
                                 fl_glm_sums *sums, fitline_error *error) {
    const asker *a = context;
    json_t *question = json_pack("{so so so}", "model", fl_spec_json(&a->design->schema->spec), "likelihood",
                                 likelihood_json(l), "pass", pass_json(l, pass));
    question = fl_with_coding(question, a->design->schema, &a->design->coding);
    fl_arena arena = {0};
    void *total;
    fitline_status status = fl_ask(&arena, a->pieces, &fl_likelihood_round, question, &total, error);
    if (status == FITLINE_OK)
        status = merge(sums, total, error);
    fl_arena_free(&arena);
    return status;
}

fitline_status fl_fit_likelihood_in_pieces(const fl_fit_request *request, const fl_bound_moments *moments,
                                           const fitline_pieces *pieces, fitline_model **out,
                                           fitline_error *error) {
    fitline_model *model = fl_model_create(request->estimator, request->options->level);
    if (!model)
        return fl_no_memory(error);
    fl_arena scratch = {0};
    fl_design_source source;
    fitline_status status = fl_design_source_of_moments(&scratch, request, moments, model, &source, error);
    source.source.sum_pieces = sum_pieces;
    source.source.context = &(asker){pieces, &source.design};
    if (status == FITLINE_OK)
        status = fl_fit_glm_source(&scratch, request, &source, model, error);
    fl_arena_free(&scratch);
    return fl_owner_hand_over(status, model, out);
}
