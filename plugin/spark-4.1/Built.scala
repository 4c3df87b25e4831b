package unskew

/** Spark's internals differ between lines, so each has a jar of its own. */
object Built {
  final val SparkLine = "4.1"
}
