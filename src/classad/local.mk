noinst_LIBRARIES += %D%/libclassad.a
%C%_libclassad_a_SOURCES = \
	%D%/classad.h \
	%D%/ad.c %D%/ad.h \
	%D%/cells.c %D%/cells.h \
	%D%/compiled.c %D%/compiled.h \
	%D%/eval.c %D%/eval.h \
	%D%/evaluation.c %D%/evaluation.h \
	%D%/expr.c %D%/expr.h \
	%D%/familiar.c %D%/familiar.h \
	%D%/fn_expr.c \
	%D%/fn_job.c \
	%D%/fn_list.c \
	%D%/fn_math.c \
	%D%/fn_regexp.c \
	%D%/fn_string.c \
	%D%/fn_string_list.c \
	%D%/fn_time.c \
	%D%/fn_type.c \
	%D%/footprint.c %D%/footprint.h \
	%D%/function.c %D%/function.h \
	%D%/inspect.c %D%/inspect.h \
	%D%/json.c %D%/json.h \
	%D%/meter.c %D%/meter.h \
	%D%/plain.c %D%/plain.h \
	%D%/name.c %D%/name.h \
	%D%/operator.c %D%/operator.h \
	%D%/overlay.c %D%/overlay.h \
	%D%/parse.c %D%/parser.h \
	%D%/pattern.c %D%/pattern.h \
	%D%/print.c %D%/print.h \
	%D%/program.c %D%/program.h \
	%D%/query.c \
	%D%/quote.c %D%/quote.h \
	%D%/reads.c \
	%D%/source.c %D%/source.h \
	%D%/time_text.c %D%/time_text.h \
	%D%/values.c %D%/values.h \
	%D%/value.h \
	$(CLASSAD_GENERATED)

# These are made in the build tree and go in the tarball, which then needs neither flex nor bison.
CLASSAD_GENERATED = %D%/grammar.c %D%/grammar.h %D%/scanner.c
BUILT_SOURCES += $(CLASSAD_GENERATED)
MAINTAINERCLEANFILES += $(CLASSAD_GENERATED)
EXTRA_DIST += %D%/grammar.y %D%/scanner.l

%D%/grammar.c: %D%/grammar.y
	$(AM_V_GEN)$(MKDIR_P) %D% && \
	$(BISON) -Wall --defines=%D%/grammar.h -o %D%/grammar.c $(srcdir)/%D%/grammar.y

# Bison writes the header along with the parser.
%D%/grammar.h: %D%/grammar.c
	@:

%D%/scanner.c: %D%/scanner.l
	$(AM_V_GEN)$(MKDIR_P) %D% && $(FLEX) -Cfe -o %D%/scanner.c $(srcdir)/%D%/scanner.l
