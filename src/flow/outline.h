/* outline.h - how a flow stands, as an ad of bounded size that the schedd gives to clients.
 *
 *   Result     once it has succeeded, unless it returned nothing
 *   Failure    the exception that is ending it or has ended it; without its Ad, but with the Job,
 *              as "12.0", and that job's Err and Iwd
 *   Variables  a record of those at the top of its file
 *   Elided     the names of those that are left out of it for their size; first, if Result is
 *              left out too, OUTLINE_THE_RESULT
 *   Done, Failed, Recalled   how many calls of activities have ended so; the recalled ones come
 *              from a rescue file, and count in the other two as well
 *   Tree       the statements under way, parents first, each a record of these:
 *
 *   Depth, Kind, Text, File, Line, Column   Kind is a controller's keyword, "try", "process",
 *                                           "activity", or "branch" for a body
 *   Variables     its own, cut short, as "i = 3, name = \"a\""
 *   Begun, Ended  its children, for a controller; Total and Width if it knows them
 *   Hidden        how many of its children are left out, with all below them
 *   Stopping      true if it is being stopped
 *   Name, Arguments, State, Try, Cluster    for an activity; State is "ready", "idle", "running",
 *                                           "held" or "ended"; a DAG's Cluster is its workflow
 */
#ifndef XP_FLOW_OUTLINE_H
#define XP_FLOW_OUTLINE_H

#define OUTLINE_THE_RESULT "the result"

enum {
    OUTLINE_MOST_CHILDREN = 10, /* of one controller */
    OUTLINE_MOST_ROWS = 500,
    OUTLINE_MOST_VALUES = 8 << 20, /* bytes of text */
};

#endif
