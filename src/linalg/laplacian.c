#include "linalg/laplacian.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "platform/progress.h"
#include "platform/resources.h"

#define NO_LINK UINT32_MAX

enum { FIRST_TABLE_BITS = 8, SHORT_STAR = 24, STEPS_BETWEEN_CHECKS = 1 << 12, CHECKED_TABLE_BITS = 20 };

/* In an open hash table. The key holds both ends, the lower first; no edge has the key 0. */
typedef struct {
    uint64_t key;
    double weight;
} edge;

/* In a vertex's list of neighbours, which keeps those that are eliminated. */
typedef struct {
    uint32_t vertex, next;
} link;

typedef struct {
    uint32_t first_link, degree;
    uint32_t place_in_star; /* plus one; 0 if it is not there */
    bool is_eliminated;
} vertex;

typedef struct {
    uint32_t vertex;
    double weight, from_here; /* its own, and the sum with those after it */
} neighbour;

struct fl_laplacian {
    fl_arena arena;
    size_t size;
    vertex *vertices;
    edge *table;
    int bits;
    link *links; /* two for each edge */
    size_t link_count, link_capacity;
    neighbour *star;
    size_t star_size;
    uint64_t *heap; /* a degree and a vertex each; those whose degree has changed since are stale */
    size_t heap_size, heap_capacity;
    fl_random random;
};

fl_laplacian *fl_laplacian_create(size_t size) {
    fl_laplacian *g = fl_owner_create(sizeof *g);
    if (!g)
        return NULL;
    g->size = size;
    g->vertices = FL_NEW(&g->arena, vertex, size);
    g->star = fl_arena_scratch(&g->arena, size + 1, sizeof(neighbour));
    g->bits = FIRST_TABLE_BITS;
    g->table = FL_NEW(&g->arena, edge, (size_t)1 << g->bits);
    g->random = (fl_random){.purpose = FL_FOR_DIRECTIONS};
    if (g->arena.failed) {
        fl_owner_destroy(g);
        return NULL;
    }
    for (size_t v = 0; v < size; v++)
        g->vertices[v].first_link = NO_LINK;
    return g;
}

FL_INLINE uint64_t key_of(uint32_t a, uint32_t b) {
    return a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a;
}

/* The edge, or the empty place where it belongs. */
FL_INLINE edge *find_edge(edge *table, int bits, uint64_t key) {
    size_t at = (key * 0x9e3779b97f4a7c15u) >> (64 - bits); /* Fibonacci hashing */
    while (table[at].key != key && table[at].key != 0)
        at = (at + 1) & (((size_t)1 << bits) - 1);
    return &table[at];
}

/* Keeps the table under half full. */
static bool make_room(fl_laplacian *g) {
    size_t places = (size_t)1 << g->bits;
    if (g->link_count + 2 < places)
        return FL_RESERVE(&g->arena, g->links, g->link_capacity, g->link_count + 2);
    double bytes = 2 * (double)places * (sizeof(edge) + sizeof(link));
    g->arena.failed |= places > NO_LINK / 2 || (g->bits >= CHECKED_TABLE_BITS && !fl_has_memory_for(bytes));
    edge *larger = g->arena.failed ? NULL : fl_arena_written(&g->arena, 2 * places, sizeof(edge));
    if (!larger)
        return false;
    for (const edge *e = g->table; e < g->table + places; e++)
        if (e->key)
            *find_edge(larger, g->bits + 1, e->key) = *e;
    g->table = larger;
    g->bits++;
    return make_room(g);
}

static void add_link(fl_laplacian *g, uint32_t from, uint32_t to) {
    g->links[g->link_count] = (link){to, g->vertices[from].first_link};
    g->vertices[from].first_link = (uint32_t)g->link_count++;
    g->vertices[from].degree++;
}

static void add_new_edge(fl_laplacian *g, uint32_t a, uint32_t b, double weight) {
    if (!(weight > 0) || !make_room(g))
        return;
    *find_edge(g->table, g->bits, key_of(a, b)) = (edge){key_of(a, b), weight};
    add_link(g, a, b);
    add_link(g, b, a);
}

FL_INLINE void add_edge(fl_laplacian *g, uint32_t a, uint32_t b, double weight) {
    edge *e = find_edge(g->table, g->bits, key_of(a, b));
    if (e->key)
        e->weight += weight;
    else
        add_new_edge(g, a, b, weight);
}

void fl_laplacian_add_edge(fl_laplacian *g, uint32_t a, uint32_t b, double weight) {
    add_edge(g, a, b, weight);
}

size_t fl_laplacian_edge_count(const fl_laplacian *g) {
    return g->link_count / 2;
}

void fl_laplacian_add_to_star(fl_laplacian *g, uint32_t end, double weight) {
    uint32_t *place = &g->vertices[end].place_in_star;
    if (*place) {
        g->star[*place - 1].weight += weight;
    } else if (weight > 0) {
        g->star[g->star_size++] = (neighbour){.vertex = end, .weight = weight};
        *place = (uint32_t)g->star_size;
    }
}

static int by_weight(const void *first, const void *second) {
    const neighbour *a = first, *b = second;
    if (a->weight != b->weight)
        return a->weight < b->weight ? -1 : 1;
    return a->vertex < b->vertex ? -1 : 1;
}

static void sort_star(neighbour *star, size_t size) {
    if (size > SHORT_STAR) {
        qsort(star, size, sizeof *star, by_weight);
        return;
    }
    for (size_t i = 1; i < size; i++) {
        neighbour moved = star[i];
        size_t to = i;
        for (; to > 0 && star[to - 1].weight > moved.weight; to--)
            star[to] = star[to - 1];
        star[to] = moved;
    }
}

/* The last neighbour from `low` on that has at least `mass` from itself to the end. */
static size_t neighbour_at(const fl_laplacian *g, size_t low, double mass) {
    for (size_t count = g->star_size - low; count > 1; count -= count / 2)
        low += g->star[low + count / 2].from_here >= mass ? count / 2 : 0;
    return low;
}

/* The clique has the weight w_i w_j / total between each two. The lighter end of an edge answers for it. */
static void add_clique(fl_laplacian *g, size_t samples) {
    const neighbour *star = g->star;
    for (size_t i = 0; i + 1 < g->star_size; i++) {
        double share = star[i].weight / star[0].from_here;
        if (g->star_size - i - 1 <= samples) {
            for (size_t j = i + 1; j < g->star_size; j++)
                add_edge(g, star[i].vertex, star[j].vertex, share * star[j].weight);
            continue;
        }
        double stratum = star[i + 1].from_here / (double)samples, within = fl_random_share(&g->random);
        for (size_t s = 0; s < samples; s++)
            add_edge(g, star[i].vertex, star[neighbour_at(g, i + 1, ((double)s + within) * stratum)].vertex,
                     share * stratum);
    }
}

/* Leaves the star as it was, but in order and with its sums. */
static void eliminate(fl_laplacian *g, size_t samples) {
    if (g->star_size > samples + 1)
        sort_star(g->star, g->star_size);
    double sum = 0;
    for (size_t i = g->star_size; i-- > 0;) {
        g->star[i].from_here = sum += g->star[i].weight;
        g->vertices[g->star[i].vertex].place_in_star = 0;
    }
    add_clique(g, samples);
}

void fl_laplacian_eliminate_star(fl_laplacian *g, size_t samples) {
    eliminate(g, samples);
    g->star_size = 0;
}

static void push(fl_laplacian *g, uint32_t v) {
    if (!FL_RESERVE(&g->arena, g->heap, g->heap_capacity, g->heap_size + 1))
        return;
    uint64_t entry = (uint64_t)g->vertices[v].degree << 32 | v;
    size_t at = g->heap_size++;
    for (; at > 0 && g->heap[(at - 1) / 2] > entry; at = (at - 1) / 2)
        g->heap[at] = g->heap[(at - 1) / 2];
    g->heap[at] = entry;
}

static uint64_t pop(fl_laplacian *g) {
    uint64_t least = g->heap[0], last = g->heap[--g->heap_size];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < g->heap_size; at = child) {
        child += child + 1 < g->heap_size && g->heap[child + 1] < g->heap[child];
        if (g->heap[child] >= last)
            break;
        g->heap[at] = g->heap[child];
    }
    g->heap[at] = last;
    return least;
}

/* A vertex whose degree has grown since its entry was made is put back. */
static uint32_t take_least_degree(fl_laplacian *g) {
    while (!g->arena.failed) {
        uint64_t entry = pop(g);
        const vertex *v = &g->vertices[(uint32_t)entry];
        if (!v->is_eliminated && v->degree <= entry >> 32)
            return (uint32_t)entry;
        if (!v->is_eliminated)
            push(g, (uint32_t)entry);
    }
    return 0;
}

static void take_star(fl_laplacian *g, uint32_t pivot) {
    g->star_size = 0;
    g->vertices[pivot].is_eliminated = true;
    for (uint32_t at = g->vertices[pivot].first_link; at != NO_LINK; at = g->links[at].next) {
        uint32_t end = g->links[at].vertex;
        if (g->vertices[end].is_eliminated)
            continue;
        g->vertices[end].degree--;
        g->star[g->star_size++] =
            (neighbour){.vertex = end, .weight = find_edge(g->table, g->bits, key_of(pivot, end))->weight};
    }
}

typedef struct {
    fl_arena *arena;
    fl_sparse_factor *factor;
    size_t row_capacity, share_capacity;
} growing_factor;

static void add_column(const fl_laplacian *g, uint32_t pivot, growing_factor *out) {
    fl_sparse_factor *f = out->factor;
    size_t first = f->starts[f->size], end = first + g->star_size;
    if (!FL_RESERVE(out->arena, f->rows, out->row_capacity, end) ||
        !FL_RESERVE(out->arena, f->shares, out->share_capacity, end))
        return;
    for (size_t i = 0; i < g->star_size; i++) {
        f->rows[first + i] = g->star[i].vertex;
        f->shares[first + i] = g->star[i].weight / g->star[0].from_here;
    }
    f->pivots[f->size] = pivot;
    f->inverse_diagonal[f->size] = g->star_size ? 1 / g->star[0].from_here : 0;
    f->starts[++f->size] = end;
}

fitline_status fl_laplacian_factor(fl_laplacian *g, size_t budget, const fitline_run *run, fl_arena *arena,
                                   fl_sparse_factor *factor, fitline_error *error) {
    *factor = (fl_sparse_factor){.pivots = FL_NEW(arena, uint32_t, g->size),
                                 .starts = FL_NEW(arena, size_t, g->size + 1),
                                 .inverse_diagonal = FL_NEW(arena, double, g->size)};
    growing_factor out = {.arena = arena, .factor = factor};
    for (uint32_t v = 0; v < g->size; v++)
        push(g, v);
    for (size_t left = g->size; left > 0 && !arena->failed && !g->arena.failed; left--) {
        if (left % STEPS_BETWEEN_CHECKS == 0)
            FL_TRY(fl_check_cancelled(run, error));
        uint32_t pivot = take_least_degree(g);
        take_star(g, pivot);
        size_t degree = g->star_size, allowance = budget / left, clique = degree * (degree - !!degree) / 2;
        size_t samples = clique <= allowance ? degree : fl_max(allowance / degree, 1);
        budget -= fl_min(budget, fl_min(clique, samples * degree));
        eliminate(g, samples);
        add_column(g, pivot, &out);
        for (size_t i = 0; i < degree; i++)
            if (g->vertices[g->star[i].vertex].degree <= degree) /* others keep their places */
                push(g, g->star[i].vertex);
    }
    return arena->failed || g->arena.failed ? fl_no_memory(error) : FITLINE_OK;
}
