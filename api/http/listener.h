/* The listening socket. */
#pragma once

#include "base/error.h"

/* `address` is HOST:PORT or [IPV6]:PORT; port 0 picks a free one. Returns -1 on failure. */
int listener_open(const char *address, bool loopback_only, GError **error);
char *listener_url(int listener, bool tls);
