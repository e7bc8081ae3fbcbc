#include "tests/support/debug_server.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <stdio.h>
#include <sys/socket.h>

Fd debug_server_listen(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size_bytes = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	cr_assert(bind(listener, (struct sockaddr *)&address, size_bytes) == 0);
	cr_assert(listen(listener, 1) == 0);
	cr_assert(getsockname(listener, (struct sockaddr *)&address, &size_bytes) == 0);

	g_autofree char *url = g_strdup_printf("http://127.0.0.1:%u", ntohs(address.sin_port));
	g_autofree char *cache = g_build_filename(g_getenv("SCRATCH"), "cache", NULL);
	g_setenv("DEBUGINFOD_URLS", url, TRUE);
	g_setenv("DEBUGINFOD_CACHE_PATH", cache, TRUE);
	g_setenv("no_proxy", "127.0.0.1", TRUE);
	return listener;
}

static void answer(Fd client)
{
	g_autofree char *body = NULL;
	char request[4096] = "";
	gsize size_bytes = 0;

	if (read(client, request, sizeof(request) - 1) <= 0)
		return;
	g_auto(GStrv) parts = g_strsplit(request, "/", 4);
	g_autofree char *path =
		g_strconcat(g_strv_length(parts) == 4 ? parts[2] : "", ".served", NULL);
	bool is_found = g_file_get_contents(path, &body, &size_bytes, NULL);

	dprintf(client, "HTTP/1.0 %s\r\nContent-Length: %zu\r\n\r\n",
		is_found ? "200 OK" : "404 Not Found", size_bytes);
	send(client, body, size_bytes, MSG_NOSIGNAL);
}

static gpointer serve(gpointer listener)
{
	for (Fd client;
	     (client = accept4(GPOINTER_TO_INT(listener), NULL, NULL, SOCK_CLOEXEC)) >= 0;
	     close(client))
		answer(client);
	return NULL;
}

void debug_server_run(Fd listener)
{
	g_thread_unref(g_thread_new("server", serve, GINT_TO_POINTER(listener)));
}
