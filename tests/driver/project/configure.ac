AC_INIT([answer], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_CHECK_HEADER([coax.h], [], [AC_MSG_ERROR([coax.h was not found])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
