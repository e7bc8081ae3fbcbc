/* daemon/worker/resolver.h
 *
 * Gives each sampled place a site in the profile at once, and has the reader find its function
 * while the session goes on, so that little is left to do at its end.
 */
#pragma once

#include "analyze/counts/census.h"
#include "daemon/worker/reader_link.h"
#include "store/writer.h"

typedef struct Resolver Resolver;

/* Borrows all three. */
Resolver *resolver_create(ProfileWriter *writer, const Files *files, ReaderLink *reader);
void resolver_destroy(Resolver *resolver);

/* `space` is the process's Mappings. */
guint resolver_find_user_site(Resolver *resolver, const GArray *space, ProcessAddr address);
guint resolver_find_kernel_site(Resolver *resolver, guint64 kernel_addr);

/* A site's function, block and ELF address, once the reader has answered. The Function lives as
 * long as the Resolver. */
Place resolver_find_place(Resolver *resolver, guint site);

/* Has the sites that are new looked up. Those of a new module are without this call. */
void resolver_look_up(Resolver *resolver);
/* Asks what has become of the compiled code that has just run, or of all of it. */
void resolver_follow_compilers(Resolver *resolver, bool all);
/* Makes one process's compiled code count as having just run. Other files are ignored. */
void resolver_follow_compiler(Resolver *resolver, guint file_id);

/* Hands the writer the new sites, with their functions where those are known by now. */
void resolver_flush(Resolver *resolver);
