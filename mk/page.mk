# The HTML page's script and style, which the assembler builds into the binary, and their lint.

PAGE_SCRIPT := cli/export/html/script

$(BUILD)/obj/cli/export/html/assets.o: $(wildcard $(PAGE_SCRIPT)/*.js cli/export/html/style/*.css)
# Link-time optimization does not see symbols that are defined in assembly.
$(BUILD)/obj/cli/export/html/assets.o: private override CFLAGS += -fno-lto

# Debian's eslint keeps its modules where only Debian's own Node.js looks by itself.
.PHONY: lint-script
lint-all: $(if $(filter %.js %.ts,$(FILES)),lint-script)
lint-script:
	tsc --project $(PAGE_SCRIPT)
	NODE_PATH=/usr/share/nodejs eslint --format unix $(PAGE_SCRIPT)
