noinst_LIBRARIES += %D%/libtransfer.a
%C%_libtransfer_a_SOURCES = \
	%D%/baseline.c %D%/baseline.h \
	%D%/bequest.c %D%/bequest.h \
	%D%/cache.c %D%/cache.h \
	%D%/cache_entry.c %D%/cache_entry.h \
	%D%/convoy.c %D%/convoy.h \
	%D%/delivery.c %D%/delivery.h \
	%D%/files.c %D%/files.h \
	%D%/kept.c %D%/kept.h \
	%D%/ledger.c %D%/ledger.h \
	%D%/leftovers.c %D%/leftovers.h \
	%D%/manifest.c %D%/manifest.h \
	%D%/mishap.c %D%/mishap.h \
	%D%/names.c %D%/names.h \
	%D%/offer.c %D%/offer.h \
	%D%/outputs.c %D%/outputs.h \
	%D%/pace.c %D%/pace.h \
	%D%/packer.c %D%/packer.h \
	%D%/plan.c %D%/plan.h \
	%D%/plan_places.c \
	%D%/protocol.h \
	%D%/receipts.c %D%/receipts.h \
	%D%/sandbox.c %D%/sandbox.h \
	%D%/serve.c %D%/serve.h \
	%D%/stage.c %D%/stage.h \
	%D%/staging.c %D%/staging.h \
	%D%/staging_inputs.c \
	%D%/staging_outputs.c \
	%D%/staging_steps.h \
	%D%/staging_streams.c \
	%D%/tally.c %D%/tally.h \
	%D%/tunnel.c %D%/tunnel.h \
	%D%/tunnel_pool.c %D%/tunnel_pool.h \
	%D%/unpacker.c %D%/unpacker.h \
	%D%/url.c %D%/url.h \
	%D%/vigil.c %D%/vigil.h
