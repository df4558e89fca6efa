# Compiles the library and the command for 64-bit Arm into OUT, and runs the kernels' tests under QEMU.
# No library built for Arm is needed. The dependencies' headers do not depend on the processor, so the host's
# serve, and the linker drops the code that would call them.
CROSS = aarch64-linux-gnu-
FLAGS := -Wall -Wextra -Werror -Wno-psabi -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections \
    -D_XOPEN_SOURCE=700 -DFL_ISA=portable -Iinclude -Isrc -Icli -Itests -Itests/support/cross -MMD -MP \
    -idirafter /usr/include -idirafter /usr/include/$(shell gcc -print-multiarch)

objects = $(patsubst %,$(OUT)/%.o,$(shell find $1 -name '*.c' -o -name '*.cpp'))
# What the tests need is compiled in full. The rest only passes the compiler's checks, in half the time.
LIBRARY := $(call objects,src/base src/kernels src/linalg src/platform)
CHECKED := $(filter-out $(LIBRARY),$(call objects,src cli))
TESTS := $(patsubst %.c,$(OUT)/%,$(wildcard tests/kernels/test_*.c))
RUNNER = $(OUT)/tests/support/check.c.o

.PHONY: run
run: $(TESTS) $(CHECKED)
	for test in $(TESTS); do qemu-aarch64 $$test || exit; done
	@echo "Everything compiles for 64-bit Arm, and the kernels pass their tests."

$(OUT)/src/kernels/%.o: FLAGS += -O3
$(CHECKED): FLAGS += -fsyntax-only
$(OUT)/tests/%.o: FLAGS += -D_GNU_SOURCE

$(OUT)/%.c.o: %.c
	mkdir -p $(@D) && $(CROSS)gcc -std=c11 $(FLAGS) -c $< -o $@ && touch $@

$(OUT)/%.cpp.o: %.cpp
	mkdir -p $(@D) && $(CROSS)g++ -std=c++17 $(FLAGS) -c $< -o $@ && touch $@

$(OUT)/libfitline.a: $(LIBRARY)
	rm -f $@ && $(CROSS)ar qcs $@ $^

$(TESTS): %: %.c.o $(RUNNER) $(OUT)/libfitline.a
	$(CROSS)g++ -static -Wl,--gc-sections $^ -o $@

-include $(patsubst %.o,%.d,$(LIBRARY) $(CHECKED) $(RUNNER) $(TESTS:=.c.o))
