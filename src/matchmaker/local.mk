noinst_LIBRARIES += %D%/libmatchmaker.a
%C%_libmatchmaker_a_SOURCES = \
	%D%/accounts.c %D%/accounts.h \
	%D%/backlog.c \
	%D%/board.c %D%/board.h \
	%D%/gates.c %D%/gates.h \
	%D%/groups.c %D%/groups.h \
	%D%/ledger.c %D%/ledger.h \
	%D%/lineup.c %D%/lineup.h \
	%D%/machine.c %D%/machine.h \
	%D%/negotiator.c %D%/granting.c %D%/holdings.c %D%/recalls.c %D%/reservations.c %D%/wishes.c \
	%D%/bundles.c %D%/crews.c %D%/search.c %D%/sets.c %D%/negotiator.h %D%/negotiator_internal.h \
	%D%/ranking.c %D%/ranking.h \
	%D%/review.c %D%/clearing.c %D%/mustering.c %D%/review.h \
	%D%/sharing_rules.c %D%/sharing_rules.h \
	%D%/standing.c %D%/reasons.c %D%/standing.h \
	%D%/tastes.c %D%/tastes.h \
	%D%/terms.c %D%/terms.h

daemon_PROGRAMS += libexec/xpool/xpool-matchmaker
libexec_xpool_xpool_matchmaker_SOURCES = %D%/main.c %D%/clients.c %D%/matchmaker.h
libexec_xpool_xpool_matchmaker_LDADD = %D%/libmatchmaker.a $(STORE_LIBS)
