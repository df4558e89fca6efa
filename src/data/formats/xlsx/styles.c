/* A date is stored as a number, and only its style's number format says that it is one. */
#include "base/limits.h"
#include "base/names.h"
#include "data/formats/xlsx/workbook.h"

typedef struct {
    fl_xml xml;
    fl_workbook *book;
    enum { ELSEWHERE, IN_FORMATS, IN_CELL_STYLES } section;
    fl_names ids; /* of the formats that the workbook defines */
    bool *is_date;
    size_t capacity;
} style_reader;

/* From ECMA-376, part 1, 18.8.30. Those over 22 depend on the language: Chinese, Japanese, Korean and Thai.
 */
static bool is_built_in_date(int64_t id) {
    static const int ranges[][2] = {{14, 17}, {22, 22}, {27, 31}, {34, 36},
                                    {50, 58}, {71, 74}, {77, 77}, {81, 81}};
    for (size_t i = 0; i < FL_COUNT(ranges); i++)
        if (id >= ranges[i][0] && id <= ranges[i][1])
            return true;
    return false;
}

/* Whether a number format shows a year, a month or a day. Quotes, brackets and the marks \ _ * hide what
 * follows them. Beside hours, seconds or digits, an m is no month. */
static bool is_date_format(const char *code) {
    bool has_month_or_minutes = false, rules_out_month = false;
    for (const char *at = code; *at && *at != ';'; at++) {
        if (*at == '"' || *at == '[') {
            rules_out_month |= *at == '[' && at[1] && strchr("hHmMsS", at[1]);
            at = strchr(at + 1, *at == '"' ? '"' : ']');
            if (!at)
                return false;
        } else if (strchr("\\_*", *at) && at[1]) {
            at++;
        } else if (strchr("yYdD", *at)) {
            return true;
        } else {
            has_month_or_minutes |= *at == 'm' || *at == 'M';
            rules_out_month |= strchr("hHsS#?", *at) || *at == '0';
        }
    }
    return has_month_or_minutes && !rules_out_month;
}

static void add_format(style_reader *r, const char *id, const char *code) {
    if (!FL_RESERVE(&r->book->arena, r->is_date, r->capacity, r->ids.count + 1))
        return;
    uint32_t index = fl_names_add(&r->ids, id, strlen(id));
    if (index != FL_NO_NAME)
        r->is_date[index] = is_date_format(code);
}

static void add_style(const style_reader *r, const char *id) {
    fl_workbook *book = r->book;
    uint32_t index = fl_names_find(&r->ids, id, strlen(id));
    if (FL_RESERVE(&book->arena, book->is_date_style, book->style_capacity, book->style_count + 1))
        book->is_date_style[book->style_count++] =
            index == FL_NO_NAME ? is_built_in_date(fl_xml_count(id, strlen(id))) : r->is_date[index];
}

static void start(void *context, const char *name, const char **attributes) {
    style_reader *r = context;
    const char *id = fl_xml_attribute(attributes, "numFmtId");
    if (fl_is_element(name, "numFmts"))
        r->section = IN_FORMATS;
    else if (fl_is_element(name, "cellXfs"))
        r->section = IN_CELL_STYLES;
    else if (r->section == IN_FORMATS && fl_is_element(name, "numFmt"))
        add_format(r, id, fl_xml_attribute(attributes, "formatCode"));
    else if (r->section == IN_CELL_STYLES && fl_is_element(name, "xf"))
        add_style(r, id);
}

static void end(void *context, const char *name) {
    if (fl_is_element(name, "numFmts") || fl_is_element(name, "cellXfs"))
        ((style_reader *)context)->section = ELSEWHERE;
}

fitline_status fl_read_styles(fl_workbook *book, const char *part, fitline_error *error) {
    style_reader r = {.xml = {.expat = &book->expat, .file = book->name, .start = start, .end = end},
                      .book = book,
                      .ids = {.arena = &book->arena}};
    FL_TRY(fl_xml_parse_part(&r.xml, book->zip, part, FL_MAX_SMALL_PART_BYTES, error));
    return fl_arena_status(&book->arena, error);
}
