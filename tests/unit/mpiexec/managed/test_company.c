#include "mpiexec/managed/company.h"
#include "unit/unit.h"

struct scene {
    struct layout *layout;
    struct roster roster;
    struct company company;
    GString *said; /* as in "lead 0; invite 1 by 0; " */
};

static void lead(int member, void *scene)
{
    g_string_append_printf(((struct scene *)scene)->said, "lead %d; ", member);
}

static void send_post(struct frame_buffer draft, void *scene)
{
    struct post post = post_get(frame_open(draft.data, draft.size));

    g_string_append_printf(((struct scene *)scene)->said, "%s %d (%d); ",
                           post.kind == POST_BYE ? "bye" : "retire", post.to,
                           (int)frame_get_int(&post.fields));
    frame_buffer_clear(&draft);
}

static void send_to_site(int leader, struct frame_buffer draft, void *scene)
{
    struct post post = post_get(frame_open(draft.data, draft.size));

    g_string_append_printf(((struct scene *)scene)->said, "invite %d by %d; ",
                           (int)frame_get_int(&post.fields), leader);
    frame_buffer_clear(&draft);
}

static void leaves(int member, int cause, void *scene)
{
    if (member != cause)
        g_string_append_printf(((struct scene *)scene)->said, "%d goes with %d; ", member, cause);
}

#define ASSERT_SAID(scene, text)                                                                   \
    (UNIT_ASSERT_TEXT((scene).said->str, text), g_string_truncate((scene).said, 0))

static void add(struct scene *scene, const char *site)
{
    layout_add_member(scene->layout, "host", "host", site);
    roster_grow(&scene->roster);
    company_seat(&scene->company);
}

/* The members 0 and 2 in the north, and 1 in the south. */
static void open_scene(struct scene *scene)
{
    *scene = (struct scene){ layout_new(), .said = g_string_new(NULL) };
    scene->company =
        (struct company){ &scene->roster, lead, send_post, send_to_site, leaves, scene };
    roster_init(&scene->roster, scene->layout);
    add(scene, "north");
    add(scene, "south");
    add(scene, "north");
    ASSERT_SAID(*scene, "lead 0; lead 1; ");
}

static void open_running(struct scene *scene)
{
    open_scene(scene);
    scene->roster.of[0].site_pid = scene->roster.of[1].site_pid = 1;
    company_seat(&scene->company);
    ASSERT_SAID(*scene, "invite 2 by 0; ");
    for (int member = 0; member < 3; member++)
        scene->roster.of[member].computer = g_strdup("");
}

static void close_scene(struct scene *scene)
{
    roster_clear(&scene->roster);
    layout_free(scene->layout);
    g_string_free(scene->said, TRUE);
}

static void test_the_next_member_leads_if_the_first_never_comes(void)
{
    struct scene scene;

    open_scene(&scene);
    company_drop(&scene.company, 0);
    company_seat(&scene.company);
    ASSERT_SAID(scene, "lead 2; ");
    close_scene(&scene);
}

static void test_a_site_leaves_with_its_leader_and_a_newcomer_starts_another(void)
{
    struct scene scene;

    open_running(&scene);
    company_ask_back(&scene.company, 0, true);
    add(&scene, "north");
    add(&scene, "south");
    ASSERT_SAID(scene, "retire 0 (3000); 2 goes with 0; retire 2 (3000); lead 3; invite 4 by 1; ");
    close_scene(&scene);
}

static void test_without_recovery_no_rank_is_killed_and_no_leader_leaves(void)
{
    struct scene scene;

    open_running(&scene);
    company_ask_back(&scene.company, 0, false);
    company_ask_back(&scene.company, 2, false);
    ASSERT_SAID(scene, "retire 2 (-1); ");
    close_scene(&scene);
}

static void answer(const struct scene *scene, int64_t activity, bool is_empty)
{
    company_take_answer(&scene->company, 2,
                        &(struct roll_answer){ .activity = activity, .is_empty = is_empty });
}

static void test_a_member_goes_once_nothing_has_reached_it_between_two_calls(void)
{
    struct scene scene;

    open_running(&scene);
    company_evict(&scene.company, 2);
    answer(&scene, 0, false);
    answer(&scene, 0, true);
    answer(&scene, 1, true);
    ASSERT_SAID(scene, "retire 2 (3000); ");
    answer(&scene, 1, true);
    answer(&scene, 1, true);
    ASSERT_SAID(scene, "bye 2 (75); ");
    close_scene(&scene);
}

UNIT_SUITE(company)
{
    CU_ADD_TEST(suite, test_the_next_member_leads_if_the_first_never_comes);
    CU_ADD_TEST(suite, test_a_site_leaves_with_its_leader_and_a_newcomer_starts_another);
    CU_ADD_TEST(suite, test_without_recovery_no_rank_is_killed_and_no_leader_leaves);
    CU_ADD_TEST(suite, test_a_member_goes_once_nothing_has_reached_it_between_two_calls);
}
