/* XML, parsed by Expat. Writers differ in their prefixes, so elements and attributes go by their local names.
 */
#ifndef FL_DATA_FORMATS_XLSX_XML_H
#define FL_DATA_FORMATS_XLSX_XML_H

#include <expat.h>

#include "base/text.h"
#include "data/formats/xlsx/zip.h"
#include "platform/libraries.h"

/* clang-format off */
#define FL_EXPAT_FUNCTIONS(F) \
    F(XML_ParserCreate) F(XML_ParserReset) F(XML_ParserFree) F(XML_SetUserData) F(XML_SetElementHandler) \
    F(XML_SetCharacterDataHandler) F(XML_SetStartDoctypeDeclHandler) F(XML_GetBuffer) F(XML_ParseBuffer) \
    F(XML_StopParser) F(XML_GetErrorCode) F(XML_ErrorString) F(XML_GetCurrentByteIndex) \
    F(XML_GetCurrentByteCount)
/* clang-format on */

typedef struct {
    FL_EXPAT_FUNCTIONS(FL_FUNCTION_POINTER)
} fl_expat;

fitline_status fl_load_expat(fl_expat *expat, fitline_error *error);

/* The first member of the handlers' context. The caller sets the first five members; `end` and `text` may be
 * NULL. */
typedef struct {
    const fl_expat *expat;
    const char *file; /* for messages */
    XML_StartElementHandler start;
    XML_EndElementHandler end;
    XML_CharacterDataHandler text;
    XML_Parser parser;
    const char *problem; /* why a handler stopped */
    bool is_stopped;
} fl_xml;

/* Starts a document. The parser is made on first use, and freed with `arena`. */
fitline_status fl_xml_begin(fl_xml *xml, fl_arena *arena, fitline_error *error);
/* Parses the next bytes, which are those of `count` texts in turn. */
fitline_status fl_xml_parse(fl_xml *xml, const fl_text *texts, size_t count, bool is_last,
                            fitline_error *error);
/* Does both for a whole part. */
fitline_status fl_xml_parse_part(fl_xml *xml, fl_zip *zip, const char *name, int64_t most_bytes,
                                 fitline_error *error);

/* From a handler: ends the parse, as a failure unless `problem` is NULL. */
void fl_xml_stop(fl_xml *xml, const char *problem);

static inline const char *fl_local_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

static inline bool fl_is_element(const char *name, const char *wanted) {
    return strcmp(fl_local_name(name), wanted) == 0;
}

/* "" if there is none. */
const char *fl_xml_attribute(const char **attributes, const char *wanted);

/* A whole number in digits alone, or -1. */
static inline int64_t fl_xml_count(const char *digits, size_t size) {
    enum { MOST_DIGITS = 18 };
    int64_t count = size > 0 && size <= MOST_DIGITS ? 0 : -1;
    for (size_t i = 0; i < size && count >= 0; i++)
        count = digits[i] >= '0' && digits[i] <= '9' ? 10 * count + (digits[i] - '0') : -1;
    return count;
}

#endif
