#include "schedd/variety.h"

enum { FEWEST_JOBS = 8, MOST_NAMES = 200 };

void variety_add(struct classad *variety, const struct classad *job)
{
    for (size_t i = 0; i < classad_count(job) && classad_count(variety) <= MOST_NAMES; i++)
        classad_set_int(variety, classad_name_at(job, i), 0);
}

void variety_store(struct db *db, int cluster, int size, const struct classad *variety)
{
    g_autofree char *text = NULL;

    if (size < FEWEST_JOBS || classad_count(variety) > MOST_NAMES)
        return;
    text = classad_to_text(variety);
    db_write(db, "INSERT INTO varieties VALUES (?, ?)", DB_VALUES(DB_INT(cluster), DB_TEXT(text)));
}

struct classad *variety_load(struct schedd *schedd, const struct cluster *cluster)
{
    struct classad *variety;
    sqlite3_stmt *row;

    if (cluster->jobs->len < FEWEST_JOBS)
        return NULL;
    row = db_read(schedd->db, "SELECT ad FROM varieties WHERE id = ?",
                  DB_VALUES(DB_INT(cluster->id)));
    if (!db_next(schedd->db, row))
        return NULL;
    variety = queue_parse_ad(schedd->queue, job_id_make(cluster->id, 0), db_text(row, 0));
    db_done(row);
    return variety;
}

bool variety_is_read(const struct classad *ad, const struct classad_reads *reads)
{
    for (size_t i = 0; i < classad_count(ad); i++) {
        if (g_hash_table_contains(reads->my, classad_fold_name(classad_name_at(ad, i))))
            return true;
    }
    return reads->unknown;
}
