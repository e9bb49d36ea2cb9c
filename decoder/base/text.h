/*
 * text: makes a traced program's names safe to show, and figures easy to read. Every function here
 * that returns a text returns a kept text.
 */
#pragma once

#include <jansson.h>

#include "decoder/base/base.h"

/* Bytes that are not UTF-8 become U+FFFD. */
const char *gt_utf8(const char *text);

/* Also writes control characters as \xNN, so that the text is one line and no terminal obeys it. */
const char *gt_printable(const char *text);

/* Quotes the text as an RFC 4180 field, in a way that no spreadsheet takes for a formula. */
const char *gt_csv_field(const char *text, bool always_quote);

/* These give JSON null for a NULL text and for a negative index. */
json_t *gt_json_text(const char *text);
json_t *gt_json_texts(const gt_texts *texts);
json_t *gt_json_index(int64_t index);
void gt_json_print(FILE *out, json_t *root); /* also releases the root */

const char *gt_demangled(const char *symbol);

/* Cuts a name after 120 bytes and adds "...". Templates often have longer names. */
const char *gt_abridged(const char *name);

const char *gt_replaced(const char *text, const char *from, const char *to); /* everywhere */

/* In a pattern, * matches any text and ? any one byte. A NULL text matches nothing. */
bool gt_wildcard_matches(const char *pattern, const char *text);

/* Returns the part before the last slash, or an empty text if there is no slash. */
const char *gt_folder_of(const char *path);

/* Makes the path relative if it lies under the current folder. */
const char *gt_short_path(const char *path);

const char *gt_size_text(uint64_t bytes);
const char *gt_duration_text(uint64_t ns);
const char *gt_seconds_text(double seconds); /* the same, for a time that can be very long */
const char *gt_count_text(uint64_t count, const char *noun); /* "1 block", "2 blocks" */

/* "1.2 GiB a second" or "3.0 MiB an hour"; or for objects, "12 a minute". */
const char *gt_rate_text(double per_second, bool is_bytes);

/* Escape sequences, or empty strings where colour is not wanted. */
struct gt_style {
    const char *bold, *dim, *red, *green, *yellow, *plain;
};
struct gt_style gt_style_for(FILE *out);

/* Prints another program's output line by line, with its control characters escaped. */
void gt_print_lines(FILE *out, const char *text);

/* Collects what is printed to the stream between these two calls, and returns it as a text. */
struct gt_capture {
    FILE *stream;
    char *text;
    size_t length;
};
FILE *gt_capture_begin(struct gt_capture *capture);
const char *gt_capture_end(struct gt_capture *capture);
