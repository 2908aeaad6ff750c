#include "mpiexec/managed/mailbox.h"
#include "unit/unit.h"

struct desk {
    struct spool *spool;
    struct mailbox *mailbox;
    struct frame_buffer fates;
    int receipts;
};

static void on_fate(int64_t request, int fate, void *context)
{
    struct desk *desk = context;

    frame_put_int(&desk->fates, request);
    frame_put_int(&desk->fates, fate);
}

static void on_receipt(int to XP_UNUSED, int64_t number XP_UNUSED, void *desk)
{
    ((struct desk *)desk)->receipts++;
}

static void on_complete(struct request *request XP_UNUSED, void *desk XP_UNUSED)
{
}

/* With the fates that the last one noted. */
static void live_again(struct desk *desk)
{
    static const struct mailbox_handler handler = { on_fate, on_receipt, on_complete };

    if (desk->mailbox) {
        mailbox_free(desk->mailbox);
    } else {
        desk->spool = spool_new("/nonexistent", SPOOL_MEMORY);
        frame_begin(&desk->fates, 0);
    }
    desk->mailbox = mailbox_new(desk->spool, &(struct pile){ 0 },
                                frame_open(desk->fates.data, desk->fates.size), &handler, desk);
}

static void desk_clear(struct desk *desk)
{
    mailbox_free(desk->mailbox);
    CU_ASSERT_EQUAL(spool_parcels(desk->spool), 0);
    spool_free(desk->spool);
    frame_buffer_clear(&desk->fates);
}

static void deliver(const struct desk *desk, int from, int64_t number, int tag)
{
    mailbox_deliver(desk->mailbox, &(struct piece){ from, 0, number, .tag = tag, .is_last = true });
}

static void receive(const struct desk *desk, int64_t id, int from, int tag)
{
    CU_ASSERT_EQUAL(mailbox_receive(desk->mailbox, id, (struct pattern){ from, .tag = tag }), 0);
}

/* As ten times the sender plus the tag; -1 for nothing. */
static int got(const struct desk *desk, int64_t id)
{
    const struct letter *letter = mailbox_request(desk->mailbox, id)->letter;

    return letter ? 10 * letter->envelope.from + letter->envelope.tag : -1;
}

static void test_pieces_out_of_order_or_twice_arrive_once_and_in_order(void)
{
    struct desk desk = { 0 };

    live_again(&desk);
    for (int id = 1; id <= 4; id++)
        receive(&desk, id, 1, RANK_ANY);
    deliver(&desk, 1, 2, 7);
    deliver(&desk, 1, 2, 7);
    deliver(&desk, 1, 1, 6);
    CU_ASSERT_EQUAL(got(&desk, 1), -1);
    deliver(&desk, 1, 0, 5);
    deliver(&desk, 1, 0, 5);
    CU_ASSERT(got(&desk, 1) == 15 && got(&desk, 2) == 16 && got(&desk, 3) == 17);
    CU_ASSERT_EQUAL(got(&desk, 4), -1);
    desk_clear(&desk);
}

static void test_the_earliest_receive_that_fits_gets_a_message(void)
{
    struct desk desk = { 0 };

    live_again(&desk);
    receive(&desk, 1, 2, 9);
    receive(&desk, 2, RANK_ANY, RANK_ANY);
    receive(&desk, 3, 2, RANK_ANY);
    receive(&desk, 4, RANK_ANY, RANK_ANY);
    deliver(&desk, 2, 0, -5); /* a collective's */
    deliver(&desk, 2, 1, 1);
    deliver(&desk, 2, 2, 2);
    CU_ASSERT(got(&desk, 1) == -1 && got(&desk, 2) == 21 && got(&desk, 3) == 22);
    CU_ASSERT_EQUAL(got(&desk, 4), -1);
    CU_ASSERT_EQUAL(mailbox_receive(desk.mailbox, 4, (struct pattern){ 0 }), -1);
    desk_clear(&desk);
}

static void test_a_probe_takes_nothing_and_confirms_nothing(void)
{
    struct desk desk = { 0 };
    struct piece piece = { 3, .tag = 4, .is_synchronous = true, .bytes = "abc", .size = 3 };
    const struct letter *letter;

    live_again(&desk);
    mailbox_deliver(desk.mailbox, &piece);
    CU_ASSERT_PTR_NULL(mailbox_probe(desk.mailbox, (struct pattern){ RANK_ANY, .tag = 4 }));
    piece.number = piece.is_last = true;
    mailbox_deliver(desk.mailbox, &piece);
    letter = mailbox_probe(desk.mailbox, (struct pattern){ RANK_ANY, .tag = 4 });
    CU_ASSERT(letter && letter->size == 6 && desk.receipts == 0);
    CU_ASSERT_PTR_NULL(mailbox_probe(desk.mailbox, (struct pattern){ 3, 4, .context = 1 }));
    receive(&desk, 1, 3, 4);
    CU_ASSERT(got(&desk, 1) == 34 && desk.receipts == 1);
    desk_clear(&desk);
}

static void test_a_receipt_may_come_before_its_send_is_repeated(void)
{
    struct desk desk = { 0 };

    live_again(&desk);
    mailbox_deliver(desk.mailbox, &(struct piece){ 5, 0, 1, .is_receipt = true });
    mailbox_expect_receipt(desk.mailbox, 1, &(struct piece){ 0, 5, .number = 0 });
    mailbox_expect_receipt(desk.mailbox, 2, &(struct piece){ 0, 5, .number = 1 });
    CU_ASSERT_FALSE(mailbox_request(desk.mailbox, 1)->is_complete);
    CU_ASSERT(mailbox_request(desk.mailbox, 2)->is_complete);
    desk_clear(&desk);
}

static void cancel(const struct desk *desk, int64_t id)
{
    mailbox_cancel(desk->mailbox, mailbox_request(desk->mailbox, id));
}

static void test_a_later_life_matches_and_cancels_as_the_first_did(void)
{
    struct desk desk = { 0 };

    live_again(&desk);
    receive(&desk, 1, RANK_ANY, 1);
    receive(&desk, 2, 4, 2);
    receive(&desk, 3, 5, 3);
    deliver(&desk, 2, 0, 1);
    deliver(&desk, 5, 0, 3);
    cancel(&desk, 2);
    cancel(&desk, 3);

    live_again(&desk);
    deliver(&desk, 1, 0, 1);
    deliver(&desk, 4, 0, 2);
    receive(&desk, 1, RANK_ANY, 1);
    receive(&desk, 2, 4, 2);
    receive(&desk, 3, 5, 3);
    cancel(&desk, 2);
    cancel(&desk, 3);
    deliver(&desk, 2, 0, 1);
    deliver(&desk, 5, 0, 3);
    CU_ASSERT(got(&desk, 1) == 21 && got(&desk, 2) == -1 && got(&desk, 3) == 53);
    CU_ASSERT(mailbox_request(desk.mailbox, 2)->is_cancelled);
    desk_clear(&desk);
}

UNIT_SUITE(mailbox)
{
    CU_ADD_TEST(suite, test_pieces_out_of_order_or_twice_arrive_once_and_in_order);
    CU_ADD_TEST(suite, test_the_earliest_receive_that_fits_gets_a_message);
    CU_ADD_TEST(suite, test_a_probe_takes_nothing_and_confirms_nothing);
    CU_ADD_TEST(suite, test_a_receipt_may_come_before_its_send_is_repeated);
    CU_ADD_TEST(suite, test_a_later_life_matches_and_cancels_as_the_first_did);
}
