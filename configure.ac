AC_INIT([xpool], [0.1.0])
AC_CONFIG_SRCDIR([src/base/frame.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_CHECK_TOOL([LD], [ld], [ld])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
AC_PROG_LN_S
PKG_PROG_PKG_CONFIG
AM_MISSING_PROG([BISON], [bison])
AM_MISSING_PROG([FLEX], [flex])

dnl XP_LIBRARY(VARIABLE, PKG-CONFIG MODULE, DEBIAN PACKAGE)
AC_DEFUN([XP_LIBRARY],
  [PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$2 is missing; on Debian, install $3])])])
XP_LIBRARY([GLIB], [glib-2.0 >= 2.74], [libglib2.0-dev])
XP_LIBRARY([EVENT], [libevent_core >= 2.1], [libevent-dev])
XP_LIBRARY([EVENT_TLS], [libevent_openssl], [libevent-dev])
XP_LIBRARY([SQLITE], [sqlite3 >= 3.35], [libsqlite3-dev])
XP_LIBRARY([PCRE2], [libpcre2-8], [libpcre2-dev])
XP_LIBRARY([JANSSON], [jansson], [libjansson-dev])
XP_LIBRARY([OPENSSL], [openssl >= 3.0], [libssl-dev])
XP_LIBRARY([CURL], [libcurl >= 7.85], [libcurl4-openssl-dev])
XP_LIBRARY([PMIX], [pmix >= 4.1], [libpmix-dev])

dnl The rank library of managed MPI stands in for libmpi.so.40, which is Open MPI 3 or 4.
PKG_CHECK_MODULES([OMPI], [ompi-c >= 3.0 ompi-c < 5.0], [have_open_mpi=yes],
  [AC_MSG_WARN([Open MPI is missing, so MPI jobs will have no managed mode; on Debian, install libopenmpi-dev])])
PKG_CHECK_VAR([OMPI_LIBDIR], [ompi-c], [libdir])
PKG_CHECK_VAR([OMPI_INCLUDEDIR], [ompi-c], [includedir])
AM_CONDITIONAL([HAVE_OPEN_MPI], [test "x$have_open_mpi" = xyes])

PKG_CHECK_MODULES([CUNIT], [cunit], [],
  [AC_MSG_WARN([CUnit is missing, so make check will fail; on Debian, install libcunit1-dev])])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_HEADERS([autoconf.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
