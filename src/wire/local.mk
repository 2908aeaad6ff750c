noinst_LIBRARIES += %D%/libwire.a
%C%_libwire_a_SOURCES = \
	%D%/addresses.c %D%/addresses.h \
	%D%/conn.c %D%/conn.h \
	%D%/console.c %D%/console.h \
	%D%/daemon.c %D%/daemon.h \
	%D%/folders.c %D%/folders.h \
	%D%/handoff.c %D%/handoff.h \
	%D%/link.c %D%/link.h \
	%D%/local_socket.c %D%/local_socket.h \
	%D%/loop.c %D%/loop.h \
	%D%/messages.c %D%/messages.h \
	%D%/private_socket.c %D%/private_socket.h \
	%D%/quota.c %D%/quota.h \
	%D%/server.c %D%/server.h \
	%D%/trust.c %D%/trust.h \
	%D%/workers.c %D%/workers.h
