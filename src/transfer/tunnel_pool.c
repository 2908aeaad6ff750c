#include "transfer/tunnel_pool.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "base/clock.h"

/* The submit side serves only so many tunnels at once, and others may be waiting their turn. */
enum { LONGEST_IDLE_MS = 5 * 1000, LONGEST_SHARED_MS = 60 * 1000 };

struct tunnel_pool {
    tunnel_dial_fn *dial;
    void *context;
    GMutex lock;
    GPtrArray *spares; /* the latest last */
};

struct spare {
    struct tunnel *tunnel;
    char *schedd;
    char *owner;
    int64_t since_ms;
};

static void spare_free(void *data)
{
    struct spare *spare = data;

    tunnel_free(spare->tunnel);
    g_free(spare->schedd);
    g_free(spare->owner);
    g_free(spare);
}

struct tunnel_pool *tunnel_pool_new(tunnel_dial_fn *dial, void *context)
{
    struct tunnel_pool *pool = g_new0(struct tunnel_pool, 1);

    pool->dial = dial;
    pool->context = context;
    pool->spares = g_ptr_array_new_with_free_func(spare_free);
    return pool;
}

void tunnel_pool_free(struct tunnel_pool *pool)
{
    g_ptr_array_unref(pool->spares);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

static struct tunnel *take_spare(struct tunnel_pool *pool, const struct stage_order *order)
{
    struct tunnel *tunnel = NULL;

    g_mutex_lock(&pool->lock);
    for (guint i = pool->spares->len; i > 0 && !tunnel; i--) {
        struct spare *spare = pool->spares->pdata[i - 1];

        if (strcmp(spare->schedd, order->schedd) != 0 || strcmp(spare->owner, order->owner) != 0)
            continue;
        if (!tunnel_has_news(spare->tunnel))
            tunnel = g_steal_pointer(&spare->tunnel);
        g_ptr_array_remove_index(pool->spares, i - 1);
    }
    g_mutex_unlock(&pool->lock);
    return tunnel;
}

struct tunnel *tunnel_pool_take(struct tunnel_pool *pool, const struct stage_order *order,
                                int stop_fd, struct mishap *mishap)
{
    struct tunnel *tunnel = take_spare(pool, order);
    bool is_new = !tunnel;
    struct frame greeting;

    if (is_new) {
        int fd = pool->dial(pool->context, order->token);

        if (fd < 0) {
            mishap_set(mishap, MISHAP_LOST, ENOTCONN, "the submit host cannot be reached");
            return NULL;
        }
        tunnel = tunnel_new(fd, TUNNEL_EXECUTE_END);
    }
    tunnel_set_patience(tunnel, TALK_PATIENCE_MS, stop_fd);
    if (is_new && tunnel_expect(tunnel, TALK_GREETING, &greeting, mishap) < 0)
        g_clear_pointer(&tunnel, tunnel_free);
    return tunnel;
}

void tunnel_pool_return(struct tunnel_pool *pool, const struct stage_order *order,
                        struct tunnel *tunnel)
{
    struct spare spare = { tunnel, .since_ms = xp_boot_ms() };

    if (spare.since_ms - tunnel_began_ms(tunnel) > LONGEST_SHARED_MS) {
        tunnel_free(tunnel);
        return;
    }
    spare.schedd = g_strdup(order->schedd);
    spare.owner = g_strdup(order->owner);
    g_mutex_lock(&pool->lock);
    g_ptr_array_add(pool->spares, g_memdup2(&spare, sizeof spare));
    g_mutex_unlock(&pool->lock);
}

bool tunnel_pool_prune(struct tunnel_pool *pool)
{
    int64_t stale_ms = xp_boot_ms() - LONGEST_IDLE_MS;
    bool has_spares;

    g_mutex_lock(&pool->lock);
    while (pool->spares->len > 0 && ((struct spare *)pool->spares->pdata[0])->since_ms <= stale_ms)
        g_ptr_array_remove_index(pool->spares, 0);
    has_spares = pool->spares->len > 0;
    g_mutex_unlock(&pool->lock);
    return has_spares;
}
