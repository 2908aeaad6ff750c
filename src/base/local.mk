noinst_LIBRARIES += %D%/libbase.a
%C%_libbase_a_SOURCES = \
	%D%/account.c %D%/account.h \
	%D%/channel.c %D%/channel.h \
	%D%/clock.c %D%/clock.h \
	%D%/control.h \
	%D%/descriptors.c %D%/descriptors.h \
	%D%/error.c %D%/error.h \
	%D%/frame.c %D%/frame.h \
	%D%/hash.c %D%/hash.h \
	%D%/launch.c %D%/launch.h \
	%D%/log.c %D%/log.h \
	%D%/memory.c %D%/memory.h \
	%D%/order.h \
	%D%/outcome.c %D%/outcome.h \
	%D%/process.c %D%/process.h \
	%D%/process_tree.c %D%/process_tree.h \
	%D%/rank_wire.h \
	%D%/tethers.c %D%/tethers.h \
	%D%/text.c %D%/text.h \
	%D%/waker.c %D%/waker.h
