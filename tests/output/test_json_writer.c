#include <jansson.h>
#include <math.h>

#include "output/json_writer.h"
#include "support/check.h"

static void expect_document(fl_json_layout layout, const char *expected) {
    fl_text out = {0};
    fl_json json = {.out = &out, .layout = layout};
    fl_json_open_object(&json, NULL);
    fl_json_add_name(&json, "</\"\n\001\xff");
    fl_json_add_numbers(&json, NULL, NULL, 0);
    fl_json_open_array(&json, "rows");
    fl_json_open_object(&json, NULL);
    fl_json_add_integer(&json, "n", -3);
    fl_json_add_number(&json, "x", INFINITY);
    fl_json_close_object(&json);
    fl_json_add_boolean(&json, NULL, true);
    fl_json_close_array(&json);
    fl_json_close_object(&json);
    assert_string_equal(fl_text_string(&out), expected);
    fl_text_free(&out);
}

TEST(a_document_has_a_line_for_each_value) {
    expect_document(FL_JSON_INDENTED,
                    "{\n  \"</\\\"\\n\\u0001\\ufffd\": [],\n  \"rows\": [\n"
                    "    {\n      \"n\": -3,\n      \"x\": null\n    },\n    true\n  ]\n}\n");
}

TEST(records_have_a_line_each) {
    expect_document(
        FL_JSON_RECORDS,
        "{\"</\\\"\\n\\u0001\\ufffd\": [], \"rows\": [\n  {\"n\": -3, \"x\": null},\n  true\n]}\n");
}

TEST(no_text_can_end_a_script) {
    expect_document(FL_JSON_IN_SCRIPT,
                    "{\"\\u003c/\\\"\\n\\u0001\\ufffd\": [],\"rows\": [{\"n\": -3,\"x\": null},true]}");
}

TEST(jansson_reads_every_double_back_as_a_real_with_the_same_bits) {
    enum { COUNT = 2000 };
    static double values[COUNT] = {0.0, -0.0, 1, -100000, 1e15, 0x1p53, -0x1p70, 1e300, 5e-324};
    uint64_t seed = 1;
    for (size_t i = 9; i < COUNT; i++)
        values[i] = ldexp(test_uniform(&seed), (int)test_below(&seed, 200) - 100);
    fl_text out = {0};
    fl_json_add_numbers(&(fl_json){.out = &out}, NULL, values, COUNT);
    json_t *read = json_loads(fl_text_string(&out), 0, NULL);
    assert_int_equal(json_array_size(read), COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        double value = json_real_value(json_array_get(read, i));
        assert_true(json_is_real(json_array_get(read, i)));
        assert_memory_equal(&value, &values[i], sizeof value);
    }
    json_decref(read);
    fl_text_free(&out);
}
