noinst_LIBRARIES += %D%/librelay.a
%C%_librelay_a_SOURCES = \
	%D%/carrier.c %D%/carrier.h \
	%D%/carriers.c %D%/carriers.h \
	%D%/dialer.c %D%/dialer.h \
	%D%/followers.c %D%/followers.h \
	%D%/following.c %D%/following.h \
	%D%/incoming.c %D%/incoming.h \
	%D%/join.c %D%/join.h \
	%D%/keys.c %D%/keys.h \
	%D%/lines.c %D%/lines.h \
	%D%/listener.c %D%/listener.h \
	%D%/members.c %D%/members.h \
	%D%/outgoing.c %D%/outgoing.h \
	%D%/requests.c %D%/requests.h \
	%D%/roster.c %D%/roster.h \
	%D%/stream.c %D%/stream.h \
	%D%/token.c %D%/token.h \
	%D%/relay.h
RELAY_LIBS = %D%/librelay.a $(STORE_LIBS) $(OPENSSL_LIBS)

daemon_PROGRAMS += libexec/xpool/xpool-relay
libexec_xpool_xpool_relay_SOURCES = %D%/main.c
libexec_xpool_xpool_relay_LDADD = $(RELAY_LIBS)
