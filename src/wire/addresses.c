#include "wire/addresses.h"

#include <errno.h>
#include <glib.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

bool address_is_wildcard(const char *address)
{
    static const char *const wildcards[] = { "*", "0.0.0.0", "::", NULL };

    return g_strv_contains(wildcards, address);
}

static void add_numbers(GPtrArray *numbers, const struct ifaddrs *each, int family, guint most)
{
    for (; each && numbers->len < most; each = each->ifa_next) {
        char number[NI_MAXHOST];

        if (each->ifa_addr && each->ifa_addr->sa_family == family &&
            (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING &&
            getnameinfo(each->ifa_addr, sizeof(struct sockaddr_in6), number, sizeof number, NULL, 0,
                        NI_NUMERICHOST) == 0 &&
            !strchr(number, '%'))
            g_ptr_array_add(numbers, g_strdup(number));
    }
}

char **addresses_of_host(int most)
{
    GPtrArray *numbers = g_ptr_array_new();
    struct ifaddrs *interfaces;

    if (getifaddrs(&interfaces) == 0) {
        add_numbers(numbers, interfaces, AF_INET, most);
        add_numbers(numbers, interfaces, AF_INET6, most);
        freeifaddrs(interfaces);
    }
    if (numbers->len == 0)
        g_ptr_array_add(numbers, g_strdup("127.0.0.1"));
    g_ptr_array_add(numbers, NULL);
    return (char **)g_ptr_array_free(numbers, FALSE);
}

static bool is_same(const struct sockaddr *own, const struct addrinfo *wanted)
{
    if (!own || own->sa_family != wanted->ai_family)
        return false;
    if (own->sa_family == AF_INET)
        return ((const struct sockaddr_in *)own)->sin_addr.s_addr ==
               ((const struct sockaddr_in *)wanted->ai_addr)->sin_addr.s_addr;
    return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)own)->sin6_addr,
                              &((const struct sockaddr_in6 *)wanted->ai_addr)->sin6_addr);
}

char *address_interface(const char *address)
{
    struct ifaddrs *interfaces = NULL;
    struct addrinfo *found;
    char *name = NULL;

    if (getaddrinfo(address, NULL, NULL, &found) != 0)
        return NULL;
    getifaddrs(&interfaces);
    for (const struct ifaddrs *each = interfaces; each && !name; each = each->ifa_next) {
        if (is_same(each->ifa_addr, found))
            name = g_strdup(each->ifa_name);
    }
    freeifaddrs(interfaces);
    freeaddrinfo(found);
    return name;
}

/* The default is the host's net.ipv6.bindv6only. */
static int allow_both_families(int fd, const struct addrinfo *found)
{
    if (found->ai_family != AF_INET6)
        return 0;
    return setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
}

static int listen_on(const char *address, int port, struct xp_error *err)
{
    static const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    g_autofree char *service = g_strdup_printf("%d", port);
    struct addrinfo *found;
    int rc = getaddrinfo(address, service, &hints, &found);
    int fd;

    if (rc != 0) {
        errno = EADDRNOTAVAIL;
        return xp_fail(err, "%s", gai_strerror(rc));
    }
    fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
        allow_both_families(fd, found) < 0 || bind(fd, found->ai_addr, found->ai_addrlen) < 0 ||
        listen(fd, SOMAXCONN) < 0) {
        rc = xp_fail(err, "%s", g_strerror(errno));
        if (fd >= 0)
            close(fd);
    }
    freeaddrinfo(found);
    return rc < 0 ? -1 : fd;
}

int address_listen(const char *address, int port, struct xp_error *err)
{
    bool is_all = strcmp(address, "*") == 0;
    int fd = listen_on(is_all ? "::" : address, port, err);

    return fd < 0 && is_all ? listen_on("0.0.0.0", port, err) : fd;
}

int address_port_of(int fd)
{
    struct sockaddr_in6 own = { 0 }; /* both families have the port in the same place */
    socklen_t size = sizeof own;

    getsockname(fd, (struct sockaddr *)&own, &size);
    return ntohs(own.sin6_port);
}
