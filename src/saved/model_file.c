/* A saved model is its specification, and then one fit or a fit for each group. */
#include "estimators/table.h"
#include "saved/contents.h"
#include "saved/document.h"
#include "saved/groups_content.h"
#include "saved/model_content.h"
#include "saved/version_1.h"

fitline_status fl_model_json(const fitline_model *model, json_t **out, fitline_error *error) {
    fl_arena arena = {0};
    fl_schema schema;
    *out = json_pack("{so}", "model", fl_spec_json(&model->spec));
    fitline_status status = fl_schema_create(&arena, &model->spec, NULL, &schema, error);
    if (status == FITLINE_OK && model->groups)
        status = fl_add_groups(out, model->groups, &schema, error);
    else if (status == FITLINE_OK)
        *out = fl_with_fit(*out, model, &schema);
    fl_arena_free(&arena);
    return status;
}

static fitline_status save(const fitline_model *model, fl_place place, fitline_error *error) {
    json_t *content;
    fitline_status status = fl_model_json(model, &content, error);
    if (status == FITLINE_OK)
        return fl_document_save(&fl_model_format, content, place, error);
    json_decref(content);
    return status;
}

fitline_status fl_read_model(json_t *content, void *out, fitline_error *error) {
    fitline_model *model = out;
    fl_spec spec;
    fl_schema schema;
    FL_TRY(fl_migrate_model(content, error));
    FL_TRY(fl_spec_read(&model->arena, json_object_get(content, "model"), &spec, error));
    FL_TRY(fl_schema_create(&model->arena, &spec, NULL, &schema, error));
    return (json_object_get(content, "groups") ? fl_read_groups : fl_read_fit)(content, &schema, model,
                                                                               error);
}

static fitline_status load(fl_place place, fitline_model **out, fitline_error *error) {
    *out = NULL;
    fitline_model *model = fl_model_create(fl_find_estimator(NULL), 0);
    if (!model)
        return fl_no_memory(error);
    return fl_owner_hand_over(fl_document_load(&fl_model_format, place, fl_read_model, model, error), model,
                              out);
}

fitline_status fitline_model_save(const fitline_model *model, const char *path, fitline_error *error) {
    return save(model, (fl_place){.path = path}, error);
}

fitline_status fitline_model_to_bytes(const fitline_model *model, const fitline_writer *writer,
                                      fitline_error *error) {
    return save(model, (fl_place){.writer = writer}, error);
}

fitline_status fitline_model_load(const char *path, fitline_model **out, fitline_error *error) {
    return load((fl_place){.path = path}, out, error);
}

fitline_status fitline_model_from_bytes(const char *bytes, size_t size, fitline_model **out,
                                        fitline_error *error) {
    return load((fl_place){.bytes = bytes, .size = size}, out, error);
}
