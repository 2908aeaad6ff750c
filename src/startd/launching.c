/* launching.c - the part of slots.h that takes a run through its sandbox and the launcher. */
#include <errno.h>

#include "base/log.h"
#include "job/manager.h"
#include "job/parallel.h"
#include "startd/command.h"
#include "startd/slots_internal.h"
#include "transfer/sandbox.h"

/* The frame type of a note, which is the version of its layout. */
enum { NOTE_TYPE = 1 };
/* After a job this short the next gets no cgroup, and may inherit a scratch folder, since making
 * either would cost more than such a job does. */
enum { BRISK_US = 20 * 1000 };

static const struct outcome interrupted = { .kind = OUTCOME_INTERRUPTED };

struct frame_buffer *run_tell_launcher(const struct run *run, int type)
{
    const struct slots *slots = run->holder->slots;
    struct frame_buffer *out = slots->actions->to_launcher(type, slots->context);

    frame_put_int(out, run->token);
    return out;
}

/* Notes, from which the next startd learns of a run */

static void write_note(struct frame_buffer *note, const struct run *run)
{
    frame_begin(note, NOTE_TYPE);
    frame_put_string(note, run->holder->name);
    run_id_put(note, run->id);
    frame_put_int(note, run->lease_ms);
    claim_report_put(note, &run->claim->report);
    frame_put_string(note, run->owner);
    frame_put_int(note, run->uid);
    frame_put_string(note, run->sandbox);
    frame_put_int(note, run->arrived_ms);
    if (run->sandbox)
        traffic_put(note, &run->traffic);
}

static void stage(const struct run *run, enum stage_step step)
{
    const struct slots *slots = run->holder->slots;
    struct stage_order order = {
        .token = run->token,
        .step = step,
        .schedd = run->holder->name,
        .owner = run->owner,
        .run = run->id,
        .scratch = run->sandbox,
        .outcome = run->outcome,
        .lane = run->overlaps ? run->claim->report.id : 0,
        .can_wait = step == STAGE_OUT && run->overlaps && claim_has_plenty(run->claim),
        .needs_cache = step == STAGE_IN || classad_lookup(run->job, "KeepOutputs"),
    };

    slots->actions->stage(run->uid, &order, slots->context);
}

/* Runs come oldest first, so one that is still on the same claim has only its outputs left. */
static struct claim *claim_again(struct holder *holder, const struct claim_report *report)
{
    struct claim *claim = g_hash_table_lookup(holder->slots->claims, &report->id);

    if (claim) {
        if (claim->current)
            run_leave_claim(claim->current);
        return claim;
    }
    claim = claim_add(holder, report);
    claim->closed = true;
    if (report->details)
        claim->assets = classad_parse(report->details, CLASSAD_NEW, NULL);
    return claim;
}

/* The job runs already, so a line that cannot be read must not cost it the limits in the others. */
static struct classad *job_again(struct run_id id, const char *text)
{
    struct xp_error err;
    struct classad *job = classad_parse(text, CLASSAD_OLD, &err);
    g_auto(GStrv) lines = NULL;

    if (job)
        return job;
    xp_log("job " JOB_ID_FORMAT " goes on without the attributes that cannot be read again: %s",
           JOB_ID_PARTS(id.job), err.text);
    job = classad_new();
    lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        struct classad *attribute = classad_parse(*line, CLASSAD_OLD, NULL);

        if (attribute)
            classad_update(job, attribute);
        classad_unref(attribute);
    }
    return job;
}

int slots_adopt(struct slots *slots, int64_t token, const void *note, size_t note_size,
                const char *job_ad)
{
    struct frame in;
    struct claim_report report;
    struct holder *holder;
    struct run *run;
    struct run_id id;
    int64_t lease_ms;
    const char *sandbox;

    if (note_size < FRAME_HEADER_SIZE)
        return -1;
    in = frame_open(note, note_size);
    holder = holder_of(slots, frame_get_string(&in));
    id = run_id_get(&in);
    lease_ms = frame_get_int(&in);
    report = claim_report_get(&in);
    if (in.bad || in.type != NOTE_TYPE || g_hash_table_contains(holder->runs, &id) ||
        g_hash_table_contains(slots->launched, &token))
        return -1;

    run = run_add(claim_again(holder, &report), id, lease_ms);
    run->claim->current = run;
    run->phase = RUN_LAUNCHED;
    run->token = token;
    run->job = job_again(id, job_ad);
    run_count_ads(run, false);
    run->owner = g_strdup(frame_get_string(&in));
    run->uid = frame_get_int(&in);
    users_retake(slots->users, run->owner, run->uid);
    g_hash_table_insert(slots->launched, &run->token, run);
    slots->last_token = MAX(slots->last_token, token);
    if (*(sandbox = frame_get_string(&in))) {
        run->sandbox = g_strdup(sandbox);
        stage(run, STAGE_FOLLOW);
    }
    run->launched_ms = run->arrived_ms = frame_get_int(&in);
    if (in.at < in.end)
        run->traffic = traffic_get(&in);
    return 0;
}

/* A note does not say that its run left the claim to deliver, after which the share may have been
 * granted again. */
static void vacate_if_overfull(struct claim *claim, int64_t now_ms XP_UNUSED)
{
    const struct slots *slots = claim->holder->slots;

    if (claim->current && claim->current->phase == RUN_DELIVERING &&
        !share_covers(&slots->machine.total, &slots->claimed)) {
        run_leave_claim(claim->current);
        claim_close(claim);
    }
}

void slots_listed(struct slots *slots)
{
    GHashTableIter holders;
    void *name;

    each_claim(slots, NULL, vacate_if_overfull, 0);
    slots_renew_ad(slots, true);
    g_hash_table_iter_init(&holders, slots->holders);
    while (g_hash_table_iter_next(&holders, &name, NULL))
        slots->actions->reach(name, slots->context);
}

/* Up to the job's start */

static void hand_to_launcher(struct run *run, int type)
{
    struct slots *slots = run->holder->slots;
    struct launch_request request = *run->request;
    struct frame_buffer note = { 0 };

    if (!run->token) {
        run->token = ++slots->last_token;
        g_hash_table_insert(slots->launched, &run->token, run);
    }
    write_note(&note, run);
    request.token = run->token;
    request.note = note.data;
    request.note_size = note.size;
    request.holder = run->holder->name;
    request.renewed_ms = run->holder->renewed_ms;
    request.lease_ms = run->lease_ms;
    request.grace_ms = slots->machine.grace_ms;
    request.uid = run->uid;
    request.lineage = run->claim->is_brisk ? run->claim->report.id : 0;
    if (slots->machine.uses_cgroups && !run->claim->is_brisk) {
        request.cpus = run->claim->report.share.of[RESOURCE_CPUS];
        request.memory_kib = run_memory_ceiling_kib(run);
    }
    launch_request_put(slots->actions->to_launcher(type, slots->context), &request);
    frame_buffer_clear(&note);
}

/* Only this host's own schedd can make up a claim, so its word on the owner is good. */
char *run_find_owner(const struct run *run)
{
    char *user = run->claim->report.id < 0 ? classad_eval_string(run->job, "User", NULL) : NULL;

    return user ? user : g_strdup(run->claim->report.owner);
}

static bool shares_files(const struct run *run)
{
    g_autofree char *theirs = classad_eval_string(run->job, "FileSystemDomain", NULL);
    g_autofree char *ours = classad_eval_string(run->claim->slot_ad, "FileSystemDomain", NULL);

    return !theirs || (ours && g_ascii_strcasecmp(theirs, ours) == 0);
}

/* Fills in the slot's is_sandbox. */
static struct launch_request *command_in_time(const struct run *run, const struct run_user *user,
                                              struct command_slot *slot, struct xp_error *err)
{
    struct spending spending = slots_spend(run->holder->slots, run->owner);
    struct launch_request *request = NULL;

    slot->is_sandbox = run->claim->report.id >= 0 &&
                       sandbox_is_wanted(run->job, user->is_owner && shares_files(run));
    if (!run->is_too_costly)
        request = job_is_parallel(run->job) ? command_of_manager(run->job, run->id, slot, err)
                                            : command_of_job(run->job, slot, err);
    if (purse_close(spending) && !run->is_too_costly)
        return request;
    command_free(request);
    xp_fail(err, "its " PURSE_EXCESS);
    return NULL;
}

bool run_begin(struct run *run)
{
    struct slots *slots = run->holder->slots;
    struct command_slot slot = { slots->machine.pool_dir, run->claim->slot_ad,
                                 run->claim->slot_ad_text, false, slots->machine.commands_dir };
    g_autofree char *owner = run_find_owner(run);
    struct run_user user;
    struct xp_error err;

    if (!(run->overlaps && users_share(slots->users, run->claim->current->uid, &user)) &&
        !users_take(slots->users, owner, &user)) {
        run_finish(run, &interrupted);
        return false;
    }
    run->owner = g_steal_pointer(&owner);
    run->uid = user.uid;
    run->awaits_contact = run->id.node > 0;
    run->request = command_in_time(run, &user, &slot, &err);
    if (!run->request) {
        run_finish(run, &(struct outcome){ OUTCOME_UNRUNNABLE, EINVAL, OBSTACLE_PROGRAM,
                                           .reason = err.text });
        return true;
    }
    run->phase = slot.is_sandbox ? RUN_PREPARING : RUN_READY;
    if (slot.is_sandbox) {
        run->sandbox = g_strdup(run->request->scratch);
        hand_to_launcher(run, LAUNCH_PREPARE);
    }
    return true;
}

void run_launch(struct run *run, int64_t now_ms)
{
    run->launched_ms = now_ms;
    run->phase = RUN_LAUNCHED;
    hand_to_launcher(run, LAUNCH_SPAWN);
    command_free(g_steal_pointer(&run->request));
}

/* Transfers */

static void begin_transfer(struct run *run, enum run_phase phase, int64_t now_ms)
{
    run->phase = phase;
    run->moving_since_ms = now_ms;
    stage(run, phase == RUN_FETCHING ? STAGE_IN : STAGE_OUT);
}

/* Outputs are worth keeping past the lease: a schedd that was down still wants them. */
void run_watch_transfer(struct run *run, int64_t now_ms)
{
    const struct slots *slots = run->holder->slots;
    int64_t ends_ms = MAX(run->holder->renewed_ms, run->moving_since_ms) + run->lease_ms;

    if (run->phase != RUN_FETCHING && run->phase != RUN_DELIVERING)
        return;
    if (now_ms < ends_ms)
        slots->actions->wake(ends_ms, slots->context);
    else if (run->phase == RUN_FETCHING)
        run_finish(run, &interrupted);
    else
        run_leave_claim(run);
}

/* The time that its slot waited for its files counts as the job's, as it does in HTCondor. */
static void conclude(struct run *run, const struct stage_result *result)
{
    struct outcome outcome = run->outcome;

    outcome.run_us += run->started_wall_ms ? run->traffic.waited_ms * 1000 : 0;
    if (result->verdict == STAGE_DISOWNED) {
        outcome.kind = OUTCOME_INTERRUPTED;
    } else if (result->verdict == STAGE_FAILED && outcome.kind != OUTCOME_INTERRUPTED) {
        outcome.kind = OUTCOME_UNRUNNABLE;
        outcome.obstacle =
            result->step == STAGE_IN ? OBSTACLE_FETCHING_INPUT : OBSTACLE_SENDING_OUTPUT;
        outcome.code = result->code;
        outcome.reason = result->reason;
    } else if (outcome.kind == OUTCOME_EXITED) {
        outcome.reason = result->reason;
    }
    run_finish(run, &outcome);
}

void slots_staged(struct slots *slots, const struct stage_result *result, int64_t now_ms)
{
    struct run *run = g_hash_table_lookup(slots->launched, &result->token);
    struct claim *claim;

    if (!run || run->phase != (result->step == STAGE_IN ? RUN_FETCHING : RUN_DELIVERING))
        return;
    claim = run->claim;
    if (!run->overlaps || (claim && claim->current == run))
        run->traffic.waited_ms += now_ms - run->moving_since_ms;
    *(result->step == STAGE_IN ? &run->traffic.inputs : &run->traffic.outputs) = result->haul;
    if (result->step == STAGE_IN && result->verdict == STAGE_DONE)
        run->phase = RUN_READY;
    else
        conclude(run, result);
    if (claim)
        claim_advance(claim, now_ms);
}

/* From the launcher */

void slots_prepared(struct slots *slots, int64_t token, int64_t now_ms)
{
    struct run *run = g_hash_table_lookup(slots->launched, &token);

    if (run && run->phase == RUN_PREPARING) {
        begin_transfer(run, RUN_FETCHING, now_ms);
        claim_advance(run->claim, now_ms);
    }
}

void slots_started(struct slots *slots, int64_t token, int64_t wall_ms)
{
    struct run *run = g_hash_table_lookup(slots->launched, &token);

    if (run) {
        run->started_wall_ms = wall_ms;
        run_report_start(run);
    }
}

/* The most memory that a job can have here. */
static int largest_share_mib(const struct machine_offer *machine)
{
    return (int)classad_int_or(machine->ad, "StaticSlotMemory", machine->total.of[RESOURCE_MEMORY]);
}

static bool lacked_room_for_scratch(const struct outcome *outcome)
{
    return outcome->kind == OUTCOME_UNRUNNABLE && outcome->obstacle == OBSTACLE_DIRECTORY &&
           (outcome->code == ENOSPC || outcome->code == EDQUOT);
}

void slots_ended(struct slots *slots, int64_t token, const struct outcome *told, int64_t now_ms)
{
    struct outcome outcome = *told;
    struct run *run = g_hash_table_lookup(slots->launched, &token);
    struct claim *claim = run ? run->claim : NULL;

    if (!claim || run->phase > RUN_LAUNCHED)
        return;
    /* A job that may use what is free has no limit to meet before the host runs out. */
    if (outcome.obstacle == OBSTACLE_HOST_MEMORY &&
        outcome.peak_memory_kib > claim->report.share.of[RESOURCE_MEMORY] * 1024)
        outcome.obstacle = OBSTACLE_MEMORY;
    if (outcome.kind == OUTCOME_INTERRUPTED && outcome.obstacle == OBSTACLE_MEMORY) {
        outcome.code = largest_share_mib(&slots->machine);
        outcome.slot_memory_mib = claim->report.share.of[RESOURCE_MEMORY];
    }
    if (run->id.node > 0 && outcome.kind == OUTCOME_EXITED &&
        outcome.code == MANAGER_JOB_INTERRUPTED)
        outcome.kind = OUTCOME_INTERRUPTED;
    /* Or this machine would put job after job on hold. A local job has no other to go to. */
    if (lacked_room_for_scratch(&outcome) && claim->report.id >= 0) {
        outcome = (struct outcome){ .kind = OUTCOME_INTERRUPTED };
        slots_note_full_disk(slots);
        claim_close(claim);
    }
    claim->is_brisk = outcome.kind != OUTCOME_INTERRUPTED && outcome.run_us < BRISK_US;
    if (run->sandbox && run->started_wall_ms && !run->is_unwanted) {
        run_keep_outcome(run, &outcome);
        run->overlaps = claim->is_brisk && claim_may_overlap(claim);
        begin_transfer(run, RUN_DELIVERING, now_ms);
        if (run->overlaps)
            run_leave_claim(run);
    } else {
        run_finish(run, &outcome);
    }
    claim_advance(claim, now_ms);
}
