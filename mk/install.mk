# Running, installing and packaging. The program carries its page, SQL and templates, so it is one file.
# The plugin's jars need a JVM to build, so `install` takes them only if `make plugin` has made them.
PREFIX ?= /usr/local
JAR_FOLDER = $(DESTDIR)$(PREFIX)/share/unskew

.PHONY: run demo install uninstall deb test-install
run: all
	@exec scripts/run-example $(BUILD)

demo: all $(BUILD)/plugin/unskew-spark-4.1.jar
	@exec scripts/run-demo $(BUILD)/unskew $(BUILD)/plugin/unskew-spark-4.1.jar $(SPARK_4)

install: all
	install -d "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/share/man/man1"
	install -m 755 $(BUILD)/unskew "$(DESTDIR)$(PREFIX)/bin"
	install -m 644 packaging/unskew.1 "$(DESTDIR)$(PREFIX)/share/man/man1"
	for jar in $(PLUGIN_JARS); do \
		[ ! -f $$jar ] || { install -d "$(JAR_FOLDER)" && install -m 644 $$jar "$(JAR_FOLDER)"; } || exit; \
	done

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/unskew" "$(DESTDIR)$(PREFIX)/share/man/man1/unskew.1" "$(JAR_FOLDER)"/unskew-spark-*.jar

deb: all plugin packages-deb
	rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory install PREFIX=/usr DESTDIR=$(BUILD)/deb
	scripts/build-deb $(VERSION) $(BUILD)/deb $(BUILD)

test-install: packages-test deb
	$(PYTHON) -m pytest tests/install
