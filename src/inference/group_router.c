#include "inference/group_router.h"

#include <string.h>

typedef struct {
    double *numbers, *local_times;
    uint32_t *codes;
} cell_room;

/* Each group's rows are a linked list. A link is a place in the block plus one, and 0 ends the list. */
struct fl_group_router {
    const fl_group_routes *routes;
    fl_row_reader *reader;
    const fl_block *whole;
    uint32_t *first_of_group, *next_of_row;
    uint32_t *waiting; /* the groups that have lists */
    size_t waiting_count;
    fl_group_block part;
    uint32_t *origins;
    fl_cells *cells;
    cell_room *rooms;
};

fitline_status fl_group_routes_create(fl_arena *arena, const fitline_groups *groups,
                                      const fl_reading *reading, fl_group_routes *routes,
                                      fitline_error *error) {
    const fl_factor *key = &reading->schema->keys[FL_GROUP_KEY];
    size_t code_count = fl_levels_count(key->levels) + groups->count;
    *routes = (fl_group_routes){
        .reading = *reading,
        .names = {.names = FL_NEW(arena, const char *, groups->count), .count = groups->count},
        .group_of_code = FL_NEW(arena, uint32_t, code_count),
        .code_count = code_count};
    routes->reading.coded_keys = 1u << FL_GROUP_KEY;
    FL_TRY(fl_arena_status(arena, error));
    memset(routes->group_of_code, 0xff, code_count * sizeof(uint32_t));
    for (uint32_t group = 0; group < groups->count; group++) {
        const char *name = routes->names.names[group] = groups->groups[group].name;
        uint32_t code;
        FL_TRY(fl_levels_add(key->levels, name, strlen(name), &code, error));
        routes->group_of_code[code] = group;
    }
    fl_accept_any_truths(key);
    return FITLINE_OK;
}

static void locate(const fl_block *block, size_t row, fitline_error *error) {
    const fl_group_router *router = block->reader;
    router->whole->locate(router->whole, router->origins[row], error);
}

fl_group_router *fl_group_router_create(fl_arena *arena, const fl_group_routes *routes, size_t block_rows) {
    size_t fields = routes->reading.field_count, stride = block_rows + FL_MAX_LANES;
    fl_group_router *router = FL_NEW(arena, fl_group_router, 1);
    if (!router)
        return NULL;
    *router = (fl_group_router){.routes = routes,
                                .reader = fl_row_reader_create(arena, &routes->reading, block_rows),
                                .first_of_group = FL_NEW(arena, uint32_t, routes->names.count),
                                .next_of_row = FL_NEW(arena, uint32_t, block_rows),
                                .waiting = FL_NEW(arena, uint32_t, block_rows),
                                .origins = FL_NEW(arena, uint32_t, block_rows),
                                .cells = FL_NEW(arena, fl_cells, fields),
                                .rooms = FL_NEW(arena, cell_room, fields)};
    for (size_t f = 0; f < fields && !arena->failed; f++)
        router->rooms[f] = (cell_room){FL_NEW(arena, double, stride), FL_NEW(arena, double, stride),
                                       FL_NEW(arena, uint32_t, stride)};
    router->part = (fl_group_block){.block = {.cells = router->cells,
                                              .prefetch = FL_NEW(arena, fl_prefetch, 1),
                                              .locate = locate,
                                              .reader = router},
                                    .origins = router->origins};
    return router;
}

static uint32_t group_of(const fl_group_routes *routes, uint32_t code) {
    return code < routes->code_count ? routes->group_of_code[code] : FL_NO_LEVEL;
}

fitline_status fl_route_block(fl_group_router *router, const fl_block *block, const fl_rows **out,
                              fitline_error *error) {
    const fl_group_routes *routes = router->routes;
    while (router->waiting_count > 0) /* the last block failed */
        router->first_of_group[router->waiting[--router->waiting_count]] = 0;
    router->whole = block;
    FL_TRY(fl_read_rows(router->reader, block, out, error));
    const fl_rows *rows = *out;
    const uint32_t *codes = rows->keys[FL_GROUP_KEY];
    for (size_t row = 0; row < rows->count; row++)
        if (group_of(routes, codes[row]) == FL_NO_LEVEL)
            return fl_fail_unseen_level(&routes->reading.schema->keys[FL_GROUP_KEY], codes[row],
                                        &routes->names, block, fl_rows_origin(rows, row), error);
    for (size_t row = rows->count; row-- > 0;) {
        uint32_t group = group_of(routes, codes[row]), origin = (uint32_t)fl_rows_origin(rows, row);
        if (router->first_of_group[group] == 0)
            router->waiting[router->waiting_count++] = group;
        router->next_of_row[origin] = router->first_of_group[group];
        router->first_of_group[group] = origin + 1;
    }
    return FITLINE_OK;
}

static const double *take_numbers(const fl_group_block *part, const double *from, double *to) {
    for (size_t row = 0; from && row < part->block.rows; row++)
        to[row] = from[part->origins[row]];
    return from ? to : NULL;
}

static const uint32_t *take_codes(const fl_group_block *part, const uint32_t *from, uint32_t *to) {
    for (size_t row = 0; from && row < part->block.rows; row++)
        to[row] = from[part->origins[row]];
    return from ? to : NULL;
}

const fl_group_block *fl_next_group_block(fl_group_router *router) {
    if (router->waiting_count == 0)
        return NULL;
    fl_group_block *part = &router->part;
    part->group = router->waiting[--router->waiting_count];
    part->block.rows = 0;
    for (uint32_t link = router->first_of_group[part->group]; link; link = router->next_of_row[link - 1])
        router->origins[part->block.rows++] = link - 1;
    router->first_of_group[part->group] = 0;
    for (size_t f = 0; f < router->routes->reading.field_count; f++) {
        const fl_cells *from = &router->whole->cells[f];
        const cell_room *room = &router->rooms[f];
        router->cells[f] =
            (fl_cells){.numbers = take_numbers(part, from->numbers, room->numbers),
                       .codes = take_codes(part, from->codes, room->codes),
                       .local_times = take_numbers(part, from->local_times, room->local_times)};
    }
    return part;
}
