#include "tests/support/puppet.h"

#include <criterion/criterion.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/target/process.h"

void puppet_build(const char *name, const char *flags)
{
	shell("gcc -D_GNU_SOURCE -O2 -g -pthread %s -o '%s' \"$ROOT/tests/programs/puppet.c\"",
	      flags, name);
}

void puppet_prepare(void)
{
	scratch_enter();
	if (geteuid() != 0)
		cr_skip_test("sampling with BPF needs root");
	puppet_build("puppet", "");
}

void puppet_need_namespaces(void)
{
	if (!shell_succeeds("unshare -m true"))
		cr_skip_test("no mount namespace can be made here, as in a plain chroot");
}

void puppet_share_scratch(void)
{
	g_autofree char *path = g_strconcat(g_getenv("SCRATCH"), "/bin:", g_getenv("PATH"), NULL);

	shell("chmod 1777 . && mkdir bin && cp \"$BUILD/perfd\" bin/");
	g_setenv("PATH", path, TRUE);
	shell("perfd doctor");
}

static char *read_answer(Puppet *puppet)
{
	char line[256];

	cr_assert(fgets(line, sizeof(line), puppet->answers), "the puppet ended");
	return g_strdup(line);
}

Puppet puppet_start(const char *command)
{
	g_autofree char *script = g_strconcat("exec ", command, NULL);
	char *argv[] = { "/bin/sh", "-c", script, NULL };
	Puppet puppet = { 0 };
	int orders = -1;
	int answers = -1;

	cr_assert(g_spawn_async_with_pipes(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
					   &puppet.pid, &orders, &answers, NULL, NULL));
	puppet.orders = fdopen(orders, "w");
	puppet.answers = fdopen(answers, "r");
	g_free(read_answer(&puppet));
	return puppet;
}

void puppet_finish(Puppet *puppet)
{
	int status = 0;

	if (!puppet->orders)
		return;
	g_clear_pointer(&puppet->orders, fclose);
	waitpid(puppet->pid, &status, 0);
	g_clear_pointer(&puppet->answers, fclose);
	cr_expect_eq(status, 0, "the job was harmed");
}

char *puppet_ask(Puppet *puppet, const char *order)
{
	fprintf(puppet->orders, "%s\n", order);
	fflush(puppet->orders);
	return read_answer(puppet);
}

void puppet_order(Puppet *puppet, const char *order)
{
	g_free(puppet_ask(puppet, order));
}

json_t *stop_and_report(void)
{
	return shell_json("perfd stop && perfd report --json");
}

static bool has_text(const json_t *object, const char *member, const char *text)
{
	return g_strcmp0(json_string_value(json_object_get(object, member)), text) == 0;
}

json_t *report_find(const json_t *report, const char *list, const char *member, const char *text)
{
	size_t index;
	json_t *element;

	json_array_foreach (json_object_get(report, list), index, element)
		if (has_text(element, member, text))
			return element;
	return NULL;
}

double report_number(const json_t *object, const char *member)
{
	return json_number_value(json_object_get(object, member));
}

double report_share(const json_t *report, const char *function)
{
	double share = 0;
	size_t index;
	json_t *element;

	json_array_foreach (json_object_get(report, "functions"), index, element)
		if (has_text(element, "name", function))
			share += report_number(element, "self");
	return share;
}

GArray *perfd_processes(const char *name)
{
	g_autoptr(GArray) all = process_list_parents();
	g_autofree char *ours = g_strconcat("PERFD_DIR=", g_getenv("PERFD_DIR"), NULL);
	GArray *found = g_array_new(FALSE, FALSE, sizeof(int));

	for (guint i = 0; i < all->len; i++) {
		guint pid = g_array_index(all, Parentage, i).pid;
		g_autofree char *own_name = process_read(pid, "comm");

		if (own_name && g_str_equal(g_strchomp(own_name), name) &&
		    process_has_variable(pid, ours))
			g_array_append_val(found, pid);
	}
	return found;
}

int perfd_process(const char *name)
{
	for (;; g_usleep(10000)) {
		g_autoptr(GArray) found = perfd_processes(name);

		cr_assert_leq(found->len, 1);
		if (found->len == 1)
			return g_array_index(found, int, 0);
	}
}

void shell_until(const char *command)
{
	shell("until %s; do sleep 0.05; done", command);
}
