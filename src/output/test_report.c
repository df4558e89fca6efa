/* Tests a hypothesis on each response of a model, or of each of its groups, and writes the results. */
#include "base/unicode.h"
#include "model/groups.h"
#include "output/summary.h"

typedef struct {
    const char *hypothesis;
    const fitline_test_options *options;
    fl_text *out;
    fl_json *json; /* NULL for text */
} report;

static void add_test(const report *r, const fitline_model *model, size_t response, const fitline_test *test) {
    fitline_summary summary = model->summaries[response];
    bool is_one_of_several = model->solution.response_count > 1;
    summary.test = test;
    if (!r->json) {
        if (is_one_of_several)
            fl_text_format(r->out, "%sResponse    %s\n", response ? "\n" : "",
                           fl_show(summary.response).text);
        fl_text_add_test(r->out, &summary, r->options->level > 0 ? r->options->level : model->level);
        return;
    }
    if (is_one_of_several) {
        fl_json_open_object(r->json, NULL);
        fl_json_add_string(r->json, "response", summary.response);
    }
    fl_json_add_test(r->json, &summary);
    if (is_one_of_several)
        fl_json_close_object(r->json);
}

/* Writes nothing unless every response can be tested. */
static fitline_status add_model(const report *r, const fitline_model *model, fitline_error *error) {
    size_t count = model->solution.response_count;
    fl_arena arena = {0};
    fitline_test *tests = FL_NEW(&arena, fitline_test, count);
    fitline_status status = fl_arena_status(&arena, error);
    for (size_t i = 0; i < count && status == FITLINE_OK; i++)
        status = fitline_model_test(model, i, r->hypothesis, r->options, &tests[i], error);
    bool opens_list = status == FITLINE_OK && r->json && count > 1;
    if (opens_list)
        fl_json_open_array(r->json, "responses");
    for (size_t i = 0; i < count && status == FITLINE_OK; i++)
        add_test(r, model, i, &tests[i]);
    if (opens_list)
        fl_json_close_array(r->json);
    fl_arena_free(&arena);
    return status;
}

static fitline_status add_group(const report *r, const fitline_groups *groups, size_t index,
                                fitline_error *reason) {
    const char *name = groups->groups[index].name;
    if (r->json) {
        fl_json_open_object(r->json, NULL);
        fl_json_add_string(r->json, "group", name);
    } else {
        fl_text_format(r->out, "%s%s: %s\n\n", index ? "\n\n" : "", fl_show(groups->shared->spec.by).text,
                       fl_show(name).text);
    }
    const fitline_model *model;
    fitline_model *own = NULL;
    fitline_status status = fl_borrow_group_model(groups, index, &model, &own, reason);
    if (status == FITLINE_OK)
        status = add_model(r, model, reason);
    fitline_model_destroy(own);
    if (status != FITLINE_OK && r->json) {
        fl_json_add_null(r->json, "test");
        fl_json_add_strings(r->json, "warnings", &(const char *){reason->message}, 1);
    } else if (status != FITLINE_OK) {
        fl_text_format(r->out, "No test: %s\n", reason->message);
    }
    if (r->json)
        fl_json_close_object(r->json);
    return status;
}

/* A group that lacks a coefficient of the test spoils no other. */
static fitline_status add_groups(const report *r, const fitline_groups *groups, fitline_error *error) {
    fitline_error reason = {0};
    bool has_test = false;
    if (r->json)
        fl_json_open_array(r->json, "groups");
    for (size_t i = 0; i < groups->count; i++) {
        fitline_status status = add_group(r, groups, i, &reason);
        if (status != FITLINE_OK && status != FITLINE_BAD_DATA)
            return fl_fail(error, status, "%s", reason.message);
        has_test |= status == FITLINE_OK;
    }
    if (r->json)
        fl_json_close_array(r->json);
    return has_test ? FITLINE_OK : fl_fail(error, FITLINE_BAD_DATA, "%s", reason.message);
}

fitline_status fitline_model_write_test(const fitline_model *model, const char *hypothesis,
                                        const fitline_test_options *options, fitline_format format,
                                        const fitline_writer *writer, fitline_error *error) {
    if (!model)
        return fl_fail(error, FITLINE_BAD_CALL, "a test needs a model");
    fl_text out = {0};
    fl_json json = {.out = &out};
    report r = {hypothesis, options ? options : &(fitline_test_options){0}, &out,
                format == FITLINE_JSON ? &json : NULL};
    if (r.json)
        fl_json_open_object(&json, NULL);
    fitline_status status =
        model->groups ? add_groups(&r, model->groups, error) : add_model(&r, model, error);
    if (r.json)
        fl_json_close_object(&json);
    if (status == FITLINE_OK)
        return fl_text_send(&out, writer, error);
    fl_text_free(&out);
    return status;
}
