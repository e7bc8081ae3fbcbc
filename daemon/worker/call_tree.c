#include "daemon/worker/call_tree.h"

#include "base/ids.h"

#define MAX_FRAMES (96 << 10)
#define RECENT_THREADS 64

/* A thread's last stack, from its root down. The next one mostly begins the same. */
typedef struct {
	GArray *space;
	guint root;
	guint count;
	ProcessAddr addresses[MAX_STACK_FRAMES + 1];
	guint frames[MAX_STACK_FRAMES + 1];
} Recent;

struct CallTree {
	ProfileWriter *writer;
	Resolver *resolver;
	Ids *ids;
	GArray *unwritten; /* The latest FrameRows. */
	Recent *recent[RECENT_THREADS];
};

CallTree *call_tree_create(ProfileWriter *writer, Resolver *resolver)
{
	CallTree tree = {
		writer, resolver, ids_create(), g_array_new(FALSE, FALSE, sizeof(FrameRow)), { 0 }
	};

	return g_memdup2(&tree, sizeof(tree));
}

void call_tree_destroy(CallTree *tree)
{
	for (guint i = 0; i < RECENT_THREADS; i++) {
		if (tree->recent[i])
			g_array_unref(tree->recent[i]->space);
		g_free(tree->recent[i]);
	}
	g_array_unref(tree->unwritten);
	ids_destroy(tree->ids);
	g_free(tree);
}

/* NO_FRAME if it is a new call, and the tree is full. Other kinds are at most one for each call. */
static guint find_frame(CallTree *tree, FrameRow frame)
{
	guint64 what = (guint64)frame.kind << 32 | (guint)frame.site;
	guint id = 0;

	if (frame.kind == FRAME_CALL && ids_count(tree->ids) >= MAX_FRAMES)
		return ids_find(tree->ids, frame.caller, what) + 1;
	if (ids_add(tree->ids, frame.caller, what, &id))
		g_array_append_val(tree->unwritten, frame);
	return id + 1;
}

static guint find_mark(CallTree *tree, FrameKind kind, guint caller)
{
	return find_frame(tree, (FrameRow){ kind, caller, NO_INDEX });
}

guint call_tree_folded_root(CallTree *tree)
{
	return find_mark(tree, FRAME_FOLDED, NO_FRAME);
}

static Recent *find_recent(CallTree *tree, guint tid, GArray *space, guint root)
{
	Recent **slot = &tree->recent[tid % RECENT_THREADS];

	if (!*slot) {
		*slot = g_new0(Recent, 1);
		(*slot)->space = g_array_ref(space);
	}

	Recent *recent = *slot;
	if (recent->space != space || recent->root != root) {
		g_array_unref(recent->space);
		recent->space = g_array_ref(space);
		recent->root = root;
		recent->count = 0;
	}
	return recent;
}

guint call_tree_add(CallTree *tree, const SampleRecord *sample, GArray *space, const Stack *stack)
{
	static const FrameKind roots[] = {
		[STACK_WHOLE] = FRAME_START,   [STACK_CUT] = FRAME_CUT,
		[STACK_BROKEN] = FRAME_BROKEN, [STACK_IN_EXEC] = FRAME_EXEC,
		[STACK_IN_EXIT] = FRAME_EXIT,
	};

	if (stack->end == STACK_NOT_TAKEN)
		return NO_FRAME;

	guint caller = find_mark(tree, roots[stack->end], NO_FRAME);
	if (stack->end == STACK_IN_EXEC || stack->end == STACK_IN_EXIT)
		return caller;

	Recent *recent = find_recent(tree, sample->tid, space, caller);
	for (guint depth = 0; depth < stack->count + sample->in_kernel; depth++) {
		ProcessAddr address = depth < stack->count
					      ? stack->callers[stack->count - 1 - depth]
					      : (ProcessAddr){ sample->process_addr };

		if (depth >= recent->count || recent->addresses[depth].value != address.value) {
			gint site = (gint)resolver_find_user_site(tree->resolver, space, address);
			guint frame = find_frame(tree, (FrameRow){ FRAME_CALL, caller, site });

			if (frame == NO_FRAME)
				return find_mark(tree, FRAME_FOLDED, caller);
			recent->addresses[depth] = address;
			recent->frames[depth] = frame;
			recent->count = depth + 1;
		}
		caller = recent->frames[depth];
	}
	return caller;
}

void call_tree_flush(CallTree *tree)
{
	guint first = ids_count(tree->ids) - tree->unwritten->len + 1;

	for (guint i = 0; i < tree->unwritten->len; i++)
		profile_writer_put_frame(tree->writer, first + i,
					 &g_array_index(tree->unwritten, FrameRow, i));
	g_array_set_size(tree->unwritten, 0);
}
