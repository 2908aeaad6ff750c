/* faults.h - makes one system call fail, in a program that is linked with FAULTY_CALLS. */
#ifndef XP_TESTS_FAULTS_H
#define XP_TESTS_FAULTS_H

/* The call then fails with that errno for each path or name that fits the pattern, in all threads.
 * It borrows both strings. */
void fault_begin(const char *call, const char *pattern, int code);
/* Asserts that it has struck. */
void fault_end(void);

#endif
