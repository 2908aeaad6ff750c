/* mutate.h - changes inputs by lines, numbers and assignments, beside libFuzzer's ways with bytes.
 * Every harness's input is text, and these get past its parser far more often. */
#ifndef XP_FUZZ_MUTATE_H
#define XP_FUZZ_MUTATE_H

/* Takes the names to assign to from the dictionary, if an argument is libFuzzer's -dict=FILE. */
void mutate_load_words(char *const *arguments);

#endif
