#include "tools/encodings.h"

#include <string.h>

/* How far an encoding is from what a compiler would write. The same register twice may be an
 * idiom, and the short forms on the accumulator have timings of their own. */
static guint oddness(const Instruction *instruction)
{
	guint score = instruction->info.length;

	if (instruction->info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
		score += instruction->info.raw.evex.aaa ? 20 : 10;
	for (guint i = 0; i < instruction->info.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];

		if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT)
			score += 5;
		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		if (operand->reg.value >= ZYDIS_REGISTER_AH &&
		    operand->reg.value <= ZYDIS_REGISTER_BH)
			score += 5;
		for (guint j = 0; j < i; j++)
			if (instruction->operands[j].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			    instruction->operands[j].reg.value == operand->reg.value)
				score += 5;
	}
	return score;
}

static void try_code(GHashTable *found, const guint8 *code)
{
	Encoding encoding;

	if (!instruction_decode(&encoding.instruction, (ElfVaddr){ 0 }, code,
				sizeof(encoding.code)) ||
	    encoding.instruction.info.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX)
		return;
	encoding.form = form_of(&encoding.instruction);
	memcpy(encoding.code, code, sizeof(encoding.code));

	g_autoptr(GBytes) key = g_bytes_new(&encoding.form, sizeof(encoding.form));
	const Encoding *known = g_hash_table_lookup(found, key);

	if (!known || oddness(&encoding.instruction) < oddness(&known->instruction))
		g_hash_table_insert(found, g_bytes_ref(key),
				    g_memdup2(&encoding, sizeof(encoding)));
}

/* Every opcode after a prefix: on memory, on indexed memory, and on registers. */
static void try_opcodes(GHashTable *found, const guint8 *prefix, guint length, bool every_register)
{
	guint8 code[ZYDIS_MAX_INSTRUCTION_LENGTH];

	/* As a SIB byte this is (%rdi,%rsi,2); as an immediate it is nothing special. */
	memset(code, 0x77, sizeof(code));
	memcpy(code, prefix, length);
	for (guint opcode = 0; opcode < 256; opcode++) {
		code[length] = opcode;
		for (guint modrm = 0; modrm < 256; modrm++) {
			guint mod = modrm >> 6, rm = modrm & 7;

			code[length + 1] = modrm;
			if ((mod == 0 && (rm == 7 || rm == 4)) ||
			    (mod == 3 && (every_register || rm == 2 || rm == 0)))
				try_code(found, code);
		}
	}
}

static void try_legacy(GHashTable *found)
{
	static const char *const prefixes[] = {
		"", "\x66", "\xf2", "\xf3", "\x66\xf2", "\x66\xf3"
	};
	static const char *const maps[] = { "", "\x0f", "\x0f\x38", "\x0f\x3a" };

	for (guint p = 0; p < G_N_ELEMENTS(prefixes); p++) {
		for (guint m = 0; m < 2 * G_N_ELEMENTS(maps); m++) {
			g_autofree char *prefix =
				g_strconcat(prefixes[p], m % 2 ? "\x48" : "", maps[m / 2], NULL);

			try_opcodes(found, (const guint8 *)prefix, strlen(prefix), true);
		}
	}
	/* 3DNow! has its opcode last. */
	for (guint opcode = 0; opcode < 256; opcode++)
		try_code(found, (guint8[ZYDIS_MAX_INSTRUCTION_LENGTH]){ 0x0f, 0x0f, 0xca, opcode });
}

static void try_vector(GHashTable *found, guint map, guint w_vvvv_pp)
{
	for (guint length = 0; length < 2; length++) {
		guint8 vex[] = { map < 8 ? 0xc4 : 0x8f, 0xe0 | map, w_vvvv_pp | length << 2 };

		try_opcodes(found, vex, sizeof(vex), false);
	}
	for (guint length = 0; length < 3 && map < 8; length++) {
		for (guint mask = 0; mask < 2; mask++) {
			guint8 evex[] = { 0x62, 0xf0 | map, w_vvvv_pp | 4, length << 5 | 8 | mask };

			try_opcodes(found, evex, sizeof(evex), false);
		}
	}
}

static int compare_encodings(gconstpointer a, gconstpointer b)
{
	const Form *left = &(*(const Encoding *const *)a)->form;
	const Form *right = &(*(const Encoding *const *)b)->form;
	int order = strcmp(ZydisMnemonicGetString(left->mnemonic),
			   ZydisMnemonicGetString(right->mnemonic));

	return order ? order : strcmp(left->shape, right->shape);
}

GPtrArray *encodings_list(void)
{
	static const guint8 maps[] = { 1, 2, 3, 5, 6, 8, 9, 10 };
	/* The field is inverted: no register, and register 3. */
	static const guint8 vvvv[] = { 0x78, 0x60 };
	g_autoptr(GHashTable) found = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							    (GDestroyNotify)g_bytes_unref, g_free);
	GPtrArray *encodings = g_ptr_array_new_with_free_func(g_free);
	GHashTableIter iter;
	gpointer encoding = NULL;

	try_legacy(found);
	for (guint m = 0; m < G_N_ELEMENTS(maps); m++)
		for (guint bits = 0; bits < 16; bits++)
			try_vector(found, maps[m],
				   (bits & 8) << 4 | vvvv[bits / 4 % 2] | (bits & 3));

	g_hash_table_iter_init(&iter, found);
	while (g_hash_table_iter_next(&iter, NULL, &encoding))
		g_ptr_array_add(encodings, g_memdup2(encoding, sizeof(Encoding)));
	g_ptr_array_sort(encodings, compare_encodings);
	return encodings;
}
