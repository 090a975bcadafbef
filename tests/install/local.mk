# `make installcheck`, which `make distcheck` runs too.
dist_noinst_SCRIPTS += tests/install/run
EXTRA_DIST += tests/install/main.c tests/install/square.gpu.c

installcheck-local:
	CC='$(CC) $(SANITIZER_CFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' PKG_CONFIG_PATH='$(pkgconfigdir)' \
	  $(top_srcdir)/tests/install/run
