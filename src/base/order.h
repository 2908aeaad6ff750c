/* order.h - compares two numbers as a sort function must, without a difference that could overflow.
 */
#ifndef XP_BASE_ORDER_H
#define XP_BASE_ORDER_H

#define XP_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
