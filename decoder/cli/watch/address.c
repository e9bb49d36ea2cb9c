#include "decoder/cli/watch/address.h"

#include <errno.h>
#include <event2/listener.h>
#include <netdb.h>
#include <unistd.h>

#include "decoder/cli/messages.h"
#include "decoder/cli/options/options.h"

#define LOOPBACK "127.0.0.1"
#define PAUSE_US 100000

static struct addrinfo *resolve(const char *address)
{
    const char *const colon = strrchr(address, ':'), *const port = colon ? colon + 1 : address;
    const size_t length = colon ? (size_t)(colon - address) : 0;
    const bool has_brackets = length > 2 && *address == '[' && colon[-1] == ']';
    const char *const host = gt_keep(address + has_brackets, length - (has_brackets ? 2 : 0));
    if (!*port || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX ||
        (!has_brackets && strpbrk(host, ":/")))
        gt_usage_error("--listen takes a port or an address, such as 9410, 0.0.0.0:9410 or "
                       "[::1]:9410, not '%s'",
                       address);
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *found;
    const int err = getaddrinfo(*host ? host : LOOPBACK, port, &hints, &found);
    if (err)
        gt_die("cannot listen on %s: %s", address, gai_strerror(err));
    return found;
}

static const char *bound_address(int fd)
{
    struct sockaddr_storage bound = { 0 };
    socklen_t length = sizeof bound;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(fd, (struct sockaddr *)&bound, &length);
    getnameinfo((struct sockaddr *)&bound, length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return bound.ss_family == AF_INET6 ? gt_keepf("[%s]:%s", host, port)
                                       : gt_keepf("%s:%s", host, port);
}

/* With no descriptor free, libevent would try again at once, and log a line each time. */
static void pause_after_error(struct evconnlistener *listener, void *context)
{
    (void)listener, (void)context;
    usleep(PAUSE_US);
}

const char *gt_address_listen(struct evhttp *http, struct event_base *base, const char *address)
{
    struct addrinfo *const found = resolve(address);
    struct evconnlistener *const listener = evconnlistener_new_bind(
        base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, -1,
        found->ai_addr, (int)found->ai_addrlen);
    const int cause = errno;
    freeaddrinfo(found);
    if (!listener)
        gt_die("cannot listen on %s: %s", address, strerror(cause));
    gt_checked(evhttp_bind_listener(http, listener));
    evconnlistener_set_error_cb(listener, pause_after_error);
    return bound_address(evconnlistener_get_fd(listener));
}
