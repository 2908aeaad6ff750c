#include "schedd/piles.h"

static void pile_free(void *data)
{
    struct pile *pile = data;

    g_queue_clear(&pile->clusters);
    g_queue_clear(&pile->withheld);
    g_free(pile);
}

void piles_init(struct piles *piles)
{
    *piles = (struct piles){ .by_owner = g_hash_table_new_full(NULL, NULL, NULL, pile_free) };
}

void piles_clear(struct piles *piles)
{
    g_hash_table_unref(piles->by_owner);
}

struct pile *piles_find(const struct piles *piles, const char *owner)
{
    return g_hash_table_lookup(piles->by_owner, owner);
}

void piles_add(struct piles *piles, const struct cluster *cluster)
{
    struct pile *pile = piles_find(piles, cluster->owner);

    if (!pile) {
        pile = g_new(struct pile, 1);
        *pile = (struct pile){ cluster->owner, .link.data = pile };
        g_hash_table_insert(piles->by_owner, (char *)pile->owner, pile);
        g_queue_push_head_link(&piles->turns, &pile->link);
    }
    g_queue_push_tail(&pile->clusters, GINT_TO_POINTER(cluster->id));
}

void piles_add_all(struct piles *piles, const struct queue *queue)
{
    for (GList *each = piles->turns.head; each; each = each->next) {
        struct pile *pile = each->data;

        g_queue_clear(&pile->clusters);
        pile->next_proc = 0;
    }
    for (const struct cluster *cluster = queue_cluster_from(queue, 0); cluster;
         cluster = queue_cluster_from(queue, (int64_t)cluster->id + 1))
        piles_add(piles, cluster);
}

struct job *pile_take(struct pile *pile, const struct queue *queue)
{
    for (; pile->clusters.length > 0; g_queue_pop_head(&pile->clusters), pile->next_proc = 0) {
        int cluster = GPOINTER_TO_INT(g_queue_peek_head(&pile->clusters));
        struct job *job = queue_job_from(queue, job_id_make(cluster, pile->next_proc));

        if (job && job->cluster->id == cluster) {
            pile->next_proc = job_id_proc(job->id) + 1;
            return job;
        }
    }
    return NULL;
}

void piles_put_last(struct piles *piles, struct pile *pile)
{
    g_queue_unlink(&piles->turns, &pile->link);
    g_queue_push_tail_link(&piles->turns, &pile->link);
}

void piles_remove(struct piles *piles, struct pile *pile)
{
    g_queue_unlink(&piles->turns, &pile->link);
    g_hash_table_remove(piles->by_owner, pile->owner);
}
