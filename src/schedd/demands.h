/* demands.h - the schedd's side of its connection with the matchmaker. */
#ifndef XP_SCHEDD_DEMANDS_H
#define XP_SCHEDD_DEMANDS_H

#include "schedd/schedd.h"

struct demands *demands_new(struct schedd *schedd);
void demands_free(struct demands *demands);

/* NULL when it is lost. The matchmaker knows nothing of earlier connections. */
void demands_set_conn(struct demands *demands, struct conn *conn);
/* Handles MSG_READS. */
int demands_take_reads(struct demands *demands, struct frame *in);
/* The matchmaker counts a grant against the demand until it hears that the claim has arrived. */
void demands_note_offer(struct demands *demands, int64_t claim);
/* Whether the matchmaker should have this host's startd dial the schedd. */
void demands_summon(struct demands *demands, const char *host, bool wanted);
/* Tells of all that changed in this turn. */
void demands_send(struct demands *demands);

#endif
