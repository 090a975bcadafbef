include tests/unit/image/local.mk
