# SPDX-License-Identifier: GPL-2.0
obj-m := gale.o

gale-sources := $(wildcard $(src)/lib/*.c $(src)/fw/*.c $(src)/fw/*/*.c $(src)/tls/*.c)
gale-joined := $(shell sed -n 's|^.include "\(.*\.c\)"|\1|p' $(src)/fw/fast_path.c)
gale-y := $(patsubst %.c,%.o,$(filter-out $(gale-joined),$(gale-sources:$(src)/%=%)))

ccflags-y := -I$(src) '-Dpr_fmt(format)="gale: " format' $(if $(DEBUG),-DGALE_DEBUG)

# Clearing a small structure with a string instruction takes longer than all else in its function.
ccflags-y += $(call cc-option,-mmemset-strategy=unrolled_loop:256:noalign$(comma)libcall:-1:noalign)

# The compiler may use vector registers anywhere in these files, so they hold leaf code only.
gale-vector := -mavx2 -mbmi -mbmi2 -fno-tree-vectorize -isystem $(shell $(CC) -print-file-name=include)
$(foreach object,$(filter %_avx2.o,$(gale-y)),$(eval CFLAGS_$(object) += $(gale-vector)))

# In a long function even the usual way looks rare, and would get slow string instructions.
CFLAGS_fw/fast_path.o += $(call cc-option,--param=hot-bb-frequency-fraction=100000)

ifdef CONFIG_PREEMPT_RT
$(error Gale holds socket locks inside FPU sections, which PREEMPT_RT forbids)
endif

# Stable kernels gain and lose exports, so features are probed and not tied to versions.
gale-exports = $(shell grep -qw $(1) $(objtree)/Module.symvers && echo -DGALE_HAVE_$(2))
ccflags-y += $(call gale-exports,skb_splice_from_iter,SPLICE_PAGES)
ccflags-y += $(call gale-exports,alloc_netdev_dummy,ALLOC_NETDEV_DUMMY)
ccflags-y += $(call gale-exports,register_net_sysctl_sz,SYSCTL_SIZE)
ccflags-y += $(call gale-exports,shrinker_alloc,SHRINKER_ALLOC)
gale-declares = $(shell grep -qs '$(1)' $(srctree)/include/$(2) && echo -DGALE_HAVE_$(3))
ccflags-y += $(call gale-declares,sk_use_task_frag,net/sock.h,TASK_FRAG_FLAG)
ccflags-y += $(call gale-declares,skb_frags_readable,linux/skbuff.h,UNREADABLE_FRAGS)
ccflags-y += $(call gale-declares,int proc_handler.const,linux/sysctl.h,CONST_SYSCTL)
