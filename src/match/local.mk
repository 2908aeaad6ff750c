noinst_LIBRARIES += %D%/libmatch.a
%C%_libmatch_a_SOURCES = \
	%D%/claim_report.c %D%/claim_report.h \
	%D%/class_ad.c %D%/class_ad.h \
	%D%/explain.c %D%/explain.h \
	%D%/explain_clause.c %D%/explain_clause.h \
	%D%/explain_names.c %D%/explain_names.h \
	%D%/explain_pool.c %D%/explain_pool.h \
	%D%/explain_set.c %D%/explain_set.h \
	%D%/layout.c %D%/layout.h \
	%D%/market.c %D%/market.h \
	%D%/placement.c %D%/placement.h \
	%D%/purse.c %D%/purse.h \
	%D%/set.c %D%/set.h \
	%D%/share.c %D%/share.h %D%/usage_query.h \
	%D%/submit_host.c %D%/submit_host.h \
	%D%/surroundings.c %D%/surroundings.h \
	%D%/vacancy.c %D%/vacancy.h
