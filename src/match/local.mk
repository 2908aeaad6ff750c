noinst_LIBRARIES += %D%/libmatch.a
%C%_libmatch_a_SOURCES = \
	%D%/class_ad.c %D%/class_ad.h \
	%D%/market.c %D%/market.h \
	%D%/share.c %D%/share.h
