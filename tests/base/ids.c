#include "base/ids.h"

#include <criterion/criterion.h>

#define PAIRS 10000

Test(ids, pairs_keep_their_numbers_as_more_come)
{
	g_autoptr(Ids) ids = ids_create();
	guint wrong = 0;

	for (guint round = 0; round < 2; round++) {
		for (guint64 i = 0; i < PAIRS; i++) {
			guint id = 0;

			wrong += ids_add(ids, i % 100 << 32, i / 100, &id) != (round == 0) ||
				 id != i;
		}
	}
	cr_expect_eq(wrong, 0);
	cr_expect_eq(ids_count(ids), PAIRS);
	cr_expect_eq(ids_find(ids, 1, 0), -1);
}

Test(ids, a_forgotten_pair_gets_a_new_number)
{
	g_autoptr(Ids) ids = ids_create();
	guint id = 0;

	ids_add(ids, 0, 0, &id);
	ids_add(ids, 0, 1, &id);
	ids_forget(ids, 0, 0);
	ids_forget(ids, 7, 7);
	cr_expect_eq(ids_find(ids, 0, 0), -1);
	cr_expect_eq(ids_find(ids, 0, 1), 1);
	cr_expect(ids_add(ids, 0, 0, &id) && id == 2);
	ids_clear(ids);
	cr_expect(ids_add(ids, 0, 1, &id) && id == 0);
}
