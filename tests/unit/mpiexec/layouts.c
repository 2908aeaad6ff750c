#include "unit/mpiexec/layouts.h"

struct layout *three_machines(void)
{
    static const char *const names[] = { "a", "b", "c" };
    static struct layout *layout;

    if (layout)
        return layout;
    layout = layout_new();
    for (int member = 0; member < 3; member++) {
        layout_add_member(layout, names[member], names[member], member < 2 ? "north" : "south");
        layout_add_node(layout, member, 0);
    }
    layout->ranks = 6;
    return layout;
}
