noinst_LIBRARIES += %D%/libtransfer.a
%C%_libtransfer_a_SOURCES = \
	%D%/cache.c %D%/cache.h \
	%D%/delivery.c %D%/delivery.h \
	%D%/files.c %D%/files.h \
	%D%/kept.c %D%/kept.h \
	%D%/mishap.c %D%/mishap.h \
	%D%/names.c %D%/names.h \
	%D%/offer.c %D%/offer.h \
	%D%/plan.c %D%/plan.h %D%/plan_places.c \
	%D%/protocol.h \
	%D%/sandbox.c %D%/sandbox.h \
	%D%/serve.c %D%/serve.h \
	%D%/stage.c %D%/stage.h \
	%D%/tally.c %D%/tally.h \
	%D%/tunnel.c %D%/tunnel.h
