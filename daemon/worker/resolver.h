/* daemon/worker/resolver.h
 *
 * Gives each sampled place a site in the profile at once, and has the reader find its function
 * while the session goes on, so that little is left to do at its end.
 */
#pragma once

#include "daemon/worker/files.h"
#include "store/writer.h"

typedef struct Resolver Resolver;

/* Borrows the writer. */
Resolver *resolver_create(ProfileWriter *writer);
void resolver_destroy(Resolver *resolver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Resolver, resolver_destroy)

/* In the kernel and in anonymous code, the offset is the address itself. */
guint resolver_find_site(Resolver *resolver, const HeldFile *file, FileOffset offset);

/* Has the sites that are new looked up. Those of a new module are without this call. */
void resolver_look_up(Resolver *resolver);
bool resolver_is_busy(const Resolver *resolver);
