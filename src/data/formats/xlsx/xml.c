#include "data/formats/xlsx/xml.h"

#include "data/formats/signature.h"

enum { READ_BYTES = 256 << 10 };

fitline_status fl_load_expat(fl_expat *expat, fitline_error *error) {
    static const char *const names[] = {FL_EXPAT_FUNCTIONS(FL_FUNCTION_NAME)};
    static const fl_library library = {"libexpat.so.1", "install Expat (the package libexpat1)", names,
                                       FL_COUNT(names)};
    return fl_load_library(&library, expat, error);
}

void fl_xml_stop(fl_xml *xml, const char *problem) {
    if (xml->is_stopped)
        return;
    xml->is_stopped = true;
    xml->problem = problem;
    xml->expat->XML_StopParser(xml->parser, XML_FALSE);
}

/* The format forbids it, and its entities could expand without bound. */
static void refuse_doctype(void *xml, const char *name, const char *system, const char *public,
                           int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    fl_xml_stop(xml, "its XML declares a document type");
}

static void free_parser(void *argument) {
    fl_xml *xml = argument;
    xml->expat->XML_ParserFree(xml->parser);
    xml->parser = NULL;
}

fitline_status fl_xml_begin(fl_xml *xml, fl_arena *arena, fitline_error *error) {
    const fl_expat *expat = xml->expat;
    if (xml->parser)
        expat->XML_ParserReset(xml->parser, NULL);
    else if ((xml->parser = expat->XML_ParserCreate(NULL)))
        fl_arena_defer(arena, free_parser, xml);
    if (!xml->parser || arena->failed)
        return fl_no_memory(error);
    xml->is_stopped = false;
    expat->XML_SetUserData(xml->parser, xml);
    expat->XML_SetElementHandler(xml->parser, xml->start, xml->end);
    expat->XML_SetCharacterDataHandler(xml->parser, xml->text);
    expat->XML_SetStartDoctypeDeclHandler(xml->parser, refuse_doctype);
    return FITLINE_OK;
}

fitline_status fl_xml_parse(fl_xml *xml, const fl_text *texts, size_t count, bool is_last,
                            fitline_error *error) {
    const fl_expat *expat = xml->expat;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += texts[i].size;
    char *buffer = expat->XML_GetBuffer(xml->parser, (int)size + 1);
    if (!buffer)
        return fl_no_memory(error);
    for (size_t i = 0; i < count; buffer += texts[i++].size)
        if (texts[i].size > 0)
            memcpy(buffer, texts[i].bytes, texts[i].size);
    if (expat->XML_ParseBuffer(xml->parser, (int)size, is_last) == XML_STATUS_OK ||
        (xml->is_stopped && !xml->problem))
        return FITLINE_OK;
    enum XML_Error code = expat->XML_GetErrorCode(xml->parser);
    if (code == XML_ERROR_NO_MEMORY)
        return fl_no_memory(error);
    return fl_fail_damaged(error, xml->file, FL_FORMAT_XLSX,
                           xml->is_stopped ? xml->problem : expat->XML_ErrorString(code));
}

static fitline_status parse_part(fl_xml *xml, fl_arena *arena, fl_zip_part *part, fitline_error *error) {
    fl_text text = {.bytes = fl_arena_scratch(arena, READ_BYTES, 1)};
    FL_TRY(fl_xml_begin(xml, arena, error));
    do {
        FL_TRY(fl_zip_read(part, text.bytes, READ_BYTES, &text.size, error));
        FL_TRY(fl_xml_parse(xml, &text, 1, text.size < READ_BYTES, error));
    } while (text.size == READ_BYTES && !xml->is_stopped);
    return FITLINE_OK;
}

fitline_status fl_xml_parse_part(fl_xml *xml, fl_zip *zip, const char *name, int64_t most_bytes,
                                 fitline_error *error) {
    fl_arena arena = {0};
    fl_zip_part *part;
    fitline_status status = fl_zip_open_part(&arena, zip, name, most_bytes, &part, error);
    if (status == FITLINE_OK)
        status = parse_part(xml, &arena, part, error);
    fl_arena_free(&arena);
    return status;
}

const char *fl_xml_attribute(const char **attributes, const char *wanted) {
    for (; *attributes; attributes += 2)
        if (strcmp(fl_local_name(attributes[0]), wanted) == 0)
            return attributes[1];
    return "";
}
