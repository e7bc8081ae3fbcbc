# The pipeline model's data. Neither goal is needed to build perfd.
#   make model-tables   rewrites analyze/model/tables/ from llvm-mca-19
#   make calibrate      times this CPU and rewrites its file in analyze/model/measured/

TOOL_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(shell find tools -name '*.c')))

$(BUILD)/list-forms: $(addprefix $(BUILD)/obj/,tools/list_forms.o tools/encodings.o \
		analyze/model/form.o analyze/instruction.o analyze/function.o)
	$(LINK) -o $@ $^ $(PERFD_LIBS)

.PHONY: model-tables
model-tables: $(BUILD)/list-forms
	tools/generate_tables.py $< analyze/model/tables

-include $(TOOL_OBJECTS:.o=.d)
