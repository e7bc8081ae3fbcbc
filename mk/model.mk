# The pipeline model's data. Neither goal is needed to build perfd.
#   make model-tables   rewrites analyze/model/tables/ from llvm-mca-19
#   make calibrate      times this CPU and writes its file in analyze/model/measured/

tool_objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard $(addprefix tools/,$(1)))))

# Not linked with the tables, so that it builds whatever state they are in.
$(BUILD)/list-forms: $(call tool_objects,list_forms.c encodings.c) \
		$(addprefix $(BUILD)/obj/analyze/,model/form.o instruction.o function.o)
	$(LINK) -o $@ $^ $(PERFD_LIBS)

$(BUILD)/calibrate: $(call tool_objects,calibrate/*.c encodings.c host.c stopwatch.c) \
		$(BUILD)/libperfd.a
	$(LINK) -o $@ $^ $(PERFD_LIBS)

$(BUILD)/bench/model_loops: $(call tool_objects,host.c stopwatch.c)
# Those objects come after the library on the command line, and need it too.
$(BUILD)/bench/model_loops: PERFD_LIBS := $(BUILD)/libperfd.a $(PERFD_LIBS)

.PHONY: model-tables calibrate
model-tables: $(BUILD)/list-forms
	tools/generate_tables.py $< analyze/model/tables

calibrate: $(BUILD)/calibrate
	$< analyze/model/measured

-include $(patsubst %.o,%.d,$(call tool_objects,*.c calibrate/*.c))
