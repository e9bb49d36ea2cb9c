/* address: the value of --listen. */
#pragma once

#include <event2/http.h>

/*
 * Listens at "PORT", ":PORT", "HOST:PORT" or "[IPv6]:PORT". With no host it uses loopback. Returns
 * the address that it got, which gives the real port in place of 0. A failure ends the command.
 */
const char *gt_address_listen(struct evhttp *http, struct event_base *base, const char *address);
