/* json_output.h - JSON as commands print it: exact for a program, and harmless on a terminal. */
#ifndef XP_TOOLS_JSON_OUTPUT_H
#define XP_TOOLS_JSON_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

/* A string of any text. Bytes that are not UTF-8 become U+FFFD. */
json_t *json_output_string(const char *text);
/* Prints a value on stdout, indented, with a line end. */
void json_output_print(const json_t *value);
/* Prints what is JSON already. */
void json_output_write(FILE *stream, const char *json);

#endif
