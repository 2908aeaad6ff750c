/* scanner.h - cuts a text into tokens, whatever their context: a keyword is a name here. */
#ifndef XP_FLOW_LANGUAGE_SCANNER_H
#define XP_FLOW_LANGUAGE_SCANNER_H

struct fl_scanner {
    /* The latest token, as offsets. */
    int start;
    int end;
    const char *fault; /* what is wrong with a T_FAULT; NULL if it is just a stray character */
    void *flex;
};

/* The scanner must not move until it is cleared. */
void fl_scanner_init(struct fl_scanner *scanner, const char *text);
void fl_scanner_clear(struct fl_scanner *scanner);

/* Returns the kind of the next token. */
int fl_scan(struct fl_scanner *scanner);
/* After the brace that opens a description. Returns T_LINES, and the token is then the one that
 * closes it, with its indent; or T_FAULT. */
int fl_scan_description(struct fl_scanner *scanner);

#endif
