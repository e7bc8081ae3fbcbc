#include "daemon/worker/counts/places.h"

struct Places {
	GPtrArray *functions;
	GArray *sites; /* Place. */
};

Places *places_create(void)
{
	Places places = { g_ptr_array_new_with_free_func((GDestroyNotify)function_destroy),
			  g_array_new(FALSE, TRUE, sizeof(Place)) };

	return g_memdup2(&places, sizeof(places));
}

void places_destroy(Places *places)
{
	g_ptr_array_unref(places->functions);
	g_array_unref(places->sites);
	g_free(places);
}

void places_add_function(Places *places, guint id, Function *function)
{
	if (id >= places->functions->len)
		g_ptr_array_set_size(places->functions, (gint)id + 1);
	places->functions->pdata[id] = function;
}

void places_add_site(Places *places, guint id, const SiteRow *site)
{
	if (site->function == NO_INDEX)
		return;
	if (id >= places->sites->len)
		g_array_set_size(places->sites, id + 1);
	g_array_index(places->sites, Place, id) = place_find(
		places->functions->pdata[site->function], (guint)site->function, site->address);
}

Place places_find(const Places *places, guint site)
{
	return site < places->sites->len ? g_array_index(places->sites, Place, site) : (Place){ 0 };
}
