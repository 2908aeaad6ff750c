/* rivalry.h - the attributes of a flow's rivals: the jobs of one cluster, of which one end counts.
 *
 * The cluster has a job for each entry of the catalogue, and all of those again for each replica.
 */
#ifndef XP_JOB_RIVALRY_H
#define XP_JOB_RIVALRY_H

/* From the steward */
#define RIVAL_REPLICAS "FlowReplicas"
#define RIVAL_ENTRIES "FlowEntries"
#define RIVAL_ENTRY "FlowEntry" /* from 1 */

/* From the schedd */
#define RIVAL_HOSTS "FlowReplicaHosts"       /* that other replicas have, between commas */
#define RIVAL_SENDING "FlowSendingAttempt"   /* the one that may send files back */
#define RIVAL_SHOWING "FlowShowingAttempt"   /* the one whose files may be in their places */
#define RIVAL_CONCEDED "FlowConcededAttempt" /* the one that has failed, and sends none */

/* A part of each replica's Requirements. */
#define RIVAL_HOST_IS_FREE "!stringListMember(TARGET.PoolHost ?: \"\", MY." RIVAL_HOSTS ")"

/* A replica that has ended bids to send its files, and the schedd answers. The numbers travel. */
enum bid {
    BID_NONE = 0,
    BID_FAILED = 1, /* to send only its streams */
    BID_SUCCEEDED = 2,
    BID_FINAL = 3, /* to do what cannot be taken back */
};
enum bid_answer { BID_GRANTED = 0, BID_MUST_WAIT = 1, BID_DECLINED = 2 };

#endif
