/* Follows a workbook's relationships from its root to its sheets, styles and shared strings. */
#include "data/formats/xlsx/workbook.h"

#include "base/names.h"
#include "base/unicode.h"
#include "data/formats/signature.h"

typedef struct {
    const char *type; /* the last word of its URI */
    const char *part;
} relationship;

typedef struct {
    fl_xml xml;
    fl_workbook *book;
    const char *folder; /* of the part whose relationships these are, with its slash */
    fl_names ids;
    relationship *by_id;
    size_t capacity;
} relationships;

static void add_relationship(void *context, const char *name, const char **attributes) {
    relationships *r = context;
    fl_arena *arena = &r->book->arena;
    if (!fl_is_element(name, "Relationship"))
        return;
    const char *id = fl_xml_attribute(attributes, "Id"), *type = fl_xml_attribute(attributes, "Type");
    const char *target = fl_xml_attribute(attributes, "Target"), *last_word = strrchr(type, '/');
    if (!FL_RESERVE(arena, r->by_id, r->capacity, r->ids.count + 1))
        return;
    uint32_t index = fl_names_add(&r->ids, id, strlen(id));
    if (index != FL_NO_NAME)
        r->by_id[index] =
            (relationship){.type = fl_arena_string(arena, last_word ? last_word + 1 : type),
                           .part = *target == '/' ? fl_arena_string(arena, target + 1)
                                                  : fl_arena_format(arena, "%s%s", r->folder, target)};
}

/* Those of "" are the whole file's. */
static fitline_status read_relationships(fl_workbook *book, const char *part, relationships *r,
                                         fitline_error *error) {
    const char *slash = strrchr(part, '/'), *file = slash ? slash + 1 : part;
    *r = (relationships){.xml = {.expat = &book->expat, .file = book->name, .start = add_relationship},
                         .book = book,
                         .folder = fl_arena_copy(&book->arena, part, (size_t)(file - part)),
                         .ids = {.arena = &book->arena}};
    const char *name = fl_arena_format(&book->arena, "%.*s_rels/%s.rels", (int)(file - part), part, file);
    FL_TRY(fl_arena_status(&book->arena, error));
    FL_TRY(fl_xml_parse_part(&r->xml, book->zip, name, FL_MAX_SMALL_PART_BYTES, error));
    return fl_arena_status(&book->arena, error);
}

static const char *part_of_type(const relationships *r, const char *type) {
    for (size_t i = 0; i < r->ids.count; i++)
        if (strcmp(r->by_id[i].type, type) == 0)
            return r->by_id[i].part;
    return NULL;
}

static void read_setting(void *context, const char *name, const char **attributes) {
    relationships *r = context;
    fl_workbook *book = r->book;
    if (fl_is_element(name, "workbookPr")) {
        const char *value = fl_xml_attribute(attributes, "date1904");
        book->counts_from_1904 |= strcmp(value, "1") == 0 || strcmp(value, "true") == 0;
    }
    const char *id = fl_xml_attribute(attributes, "id"), *state = fl_xml_attribute(attributes, "state");
    if (!fl_is_element(name, "sheet"))
        return;
    uint32_t index = fl_names_find(&r->ids, id, strlen(id));
    if (index == FL_NO_NAME && *id)
        fl_xml_stop(&r->xml, "a sheet that it lists is missing");
    if (index == FL_NO_NAME || strcmp(r->by_id[index].type, "worksheet") != 0 ||
        !FL_RESERVE(&book->arena, book->sheets, book->sheet_capacity, book->sheet_count + 1))
        return;
    book->sheets[book->sheet_count++] =
        (fl_sheet){.name = fl_normalize(&book->arena, fl_xml_attribute(attributes, "name"), FL_COMPOSED),
                   .part = r->by_id[index].part,
                   .is_hidden = *state && strcmp(state, "visible") != 0};
}

static fitline_status refuse(const fl_workbook *book, const char *what, fitline_error *error) {
    return fl_fail(error, FITLINE_BAD_DATA, "%s is %s", fl_show_path(book->name).text, what);
}

static fitline_status find_main_part(fl_workbook *book, const char **part, fitline_error *error) {
    if (fl_zip_has(book->zip, "content.xml"))
        return refuse(book, "an OpenDocument file; save the sheet as .xlsx or CSV", error);
    if (fl_zip_has(book->zip, "xl/workbook.bin"))
        return refuse(book, "a binary workbook (.xlsb); save it as .xlsx or CSV", error);
    relationships root = {0};
    if (fl_zip_has(book->zip, "_rels/.rels"))
        FL_TRY(read_relationships(book, "", &root, error));
    *part = part_of_type(&root, "officeDocument");
    return *part ? FITLINE_OK : refuse(book, "a zip archive that is not a workbook; unzip it", error);
}

fitline_status fl_workbook_open(fl_workbook *book, fitline_error *error) {
    const char *main_part;
    relationships r;
    fl_text_attach(&book->strings, &book->arena);
    fl_text_attach(&book->string_ends, &book->arena);
    FL_TRY(fl_load_expat(&book->expat, error));
    FL_TRY(fl_zip_open(&book->arena, book->input, &book->zip, error));
    FL_TRY(find_main_part(book, &main_part, error));
    FL_TRY(read_relationships(book, main_part, &r, error));
    r.xml.start = read_setting;
    FL_TRY(fl_xml_parse_part(&r.xml, book->zip, main_part, FL_MAX_SMALL_PART_BYTES, error));
    FL_TRY(fl_arena_status(&book->arena, error));
    if (book->sheet_count == 0)
        return refuse(book, "an Office file with no sheet of cells", error);
    const char *styles = part_of_type(&r, "styles"), *strings = part_of_type(&r, "sharedStrings");
    if (styles)
        FL_TRY(fl_read_styles(book, styles, error));
    return strings && fl_zip_has(book->zip, strings) ? fl_read_shared_strings(book, strings, error)
                                                     : FITLINE_OK;
}
