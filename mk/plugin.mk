# The Spark plugin: one jar for each line of Spark, built by the Scala compiler that PySpark ships. Warnings are errors.
PLUGIN_SOURCES := $(sort $(shell find plugin/src -name '*.scala'))
PLUGIN_JARS := $(BUILD)/plugin/unskew-spark-3.5.jar $(BUILD)/plugin/unskew-spark-4.1.jar
PYTHON_OF_3.5 = $(SPARK_3)
PYTHON_OF_4.1 = $(SPARK_4)

# Each takes a line of Spark. These JVMs are short-lived, so they compile quickly rather than well.
spark_home = $(shell $(PYTHON_OF_$(1)) -c 'import importlib.resources as r; print(r.files("pyspark"))')
spark_java = java -Xss8m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp '$(call spark_home,$(1))/jars/*$(2)'
scalac = $(call spark_java,$(1)) scala.tools.nsc.Main -usejavacp -encoding UTF-8 \
	-deprecation -feature -unchecked -Xlint -Ywarn-dead-code -Xfatal-warnings

.PHONY: plugin lint-plugin
plugin: $(PLUGIN_JARS)

$(BUILD)/plugin/unskew-spark-%.jar: $(PLUGIN_SOURCES) plugin/spark-%/Built.scala
	@mkdir -p $(@D)
	@echo "  SCALAC $@"
	@$(call scalac,$*) -d $(@D)/new-$*.jar $^
	@mv $(@D)/new-$*.jar $@

$(BUILD)/plugin/other-extension-%.jar: tests/spark/OtherExtension.scala
	@mkdir -p $(@D)
	@$(call scalac,$*) -d $@ $<

test-spark-3: $(PLUGIN_JARS) $(BUILD)/plugin/other-extension-3.5.jar
test-spark-4: $(PLUGIN_JARS) $(BUILD)/plugin/other-extension-4.1.jar
bench: $(BUILD)/plugin/unskew-spark-4.1.jar

lint: lint-plugin
lint-plugin: plugin $(BUILD)/lint/scala-style.jar
	@$(call spark_java,4.1,:$(BUILD)/lint/scala-style.jar) Style $(shell find plugin tests -name '*.scala')

$(BUILD)/lint/scala-style.jar: plugin/lint/Style.scala
	@mkdir -p $(@D)
	@$(call scalac,4.1) -d $@ $<
