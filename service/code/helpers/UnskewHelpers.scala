// The helpers of unskew's generated plans. They hold nothing of any one plan, so several can share them.
object UnskewHelpers {
  import java.util.Locale
  import java.util.regex.Pattern
  import com.fasterxml.jackson.databind.ObjectMapper
  import org.apache.spark.sql.{AnalysisException, Column, DataFrame, SparkSession, functions => F}
  import org.apache.spark.sql.types.DataType
  import scala.util.Try
  import scala.util.control.NonFatal

  final val LEFT = 0
  final val RIGHT = 1

  case class Key(names: Seq[String], dataType: String, nullSafe: Boolean)
  case class Plan(keys: Seq[Key], partitions: Int, hotKeys: String = "[]", url: String = "", signature: String = "",
                  joinTypes: Seq[String] = Nil, onNames: Boolean = true, aliases: Seq[String] = Nil,
                  condition: String = "true", unions: Boolean = false, needsBatch: Boolean = false)

  def quoted(name: String): String = "`" + name.replace("`", "``") + "`"

  def lower(name: String): String = name.toLowerCase(Locale.ROOT)

  def warn(text: String): Unit = System.err.println("unskew: " + text)

  def noRows(rows: DataFrame): DataFrame = rows.where(F.lit(false))

  def plus(rows: DataFrame, added: Column*): DataFrame = rows.select(F.col("*") +: added: _*)

  /** One name for all spellings of a join type. */
  def kindOf(how: String): String =
    Some(lower(how).replace("_", "").replaceAll("outer|^left(?=semi|anti)", "")).filter(_.nonEmpty).getOrElse("full")

  /** The column's type, with one name for all whole numbers and one for all plain text. */
  def typeOf(rows: DataFrame, column: Column): String = rows.select(column).schema.head.dataType.simpleString
    .replaceAll("^(var)?char\\(\\d+\\)$", "string").replaceAll("^(tiny|small)?int$", "bigint")

  /** What Spark would run, without the ids and the order that differ between equal plans. */
  def planWords(rows: DataFrame): Seq[String] = {
    val text = new java.io.ByteArrayOutputStream
    Console.withOut(text)(rows.explain())
    text.toString("UTF-8").split("[^A-Za-z]+").toSeq.sorted
  }

  /** The plan with today's salts, or as it is if the service cannot give them. */
  def currentSalts(plan: Plan): Plan =
    try {
      val connection = new java.net.URI(plan.url).toURL.openConnection()
      connection.setConnectTimeout(10000)
      connection.setReadTimeout(10000)
      connection.asInstanceOf[java.net.HttpURLConnection].setInstanceFollowRedirects(false)
      sys.env.get("UNSKEW_TOKEN").foreach(token => connection.setRequestProperty("Authorization", "Bearer " + token.trim))
      val served = new ObjectMapper().readTree(connection.getInputStream)
      require(served.path("signature").asText == plan.signature, "the plan now needs other code")
      plan.copy(partitions = served.get("partitions").asInt, hotKeys = served.get("hot_keys").toString)
    } catch {
      case NonFatal(error) =>
        warn(s"falling back on the embedded salts: $error")
        plan
    }

  /** What any plan does with hot keys. Steps only add columns, so the caller's own columns and aliases stay valid. */
  class Steps(protected var plan: Plan, protected val inputs: Seq[DataFrame]) {
    protected val spark: SparkSession = inputs.head.sparkSession
    val prefix: String = Iterator.iterate("_unskew_")(_ + "_")
      .find(prefix => !inputs.exists(_.columns.exists(lower(_).startsWith(prefix)))).get
    val saltName: String = prefix + "salt"
    protected var keys: Seq[Seq[Column]] = inputs.indices.map(side => plan.keys.map(key => F.col(quoted(key.names(side)))))
    protected var types: Seq[String] = Nil

    def withoutHelpers(rows: DataFrame): DataFrame = rows.drop(rows.columns.toSeq.filter(_.startsWith(prefix)): _*)

    /** Spark pads char(n) columns to join them, so a join looks text up without its trailing spaces. */
    private def keyHash(key: Seq[Column]): Column = {
      val parts = key.zip(types).map { case (part, name) =>
        (if (inputs.size > 1 && name == "string") F.rtrim(part) else part).cast(name)
      }
      F.xxhash64(parts ++ parts.map(_.isNull): _*)
    }

    /** Serverless Spark hides its settings. */
    private def checkPartitions(): Unit = Try {
      val initial = Option(spark.conf.get("spark.sql.adaptive.coalescePartitions.initialPartitionNum", null))
      val actual = initial.filter(_ => spark.conf.get("spark.sql.adaptive.enabled") == "true")
        .getOrElse(spark.conf.get("spark.sql.shuffle.partitions"))
      if (actual != plan.partitions.toString)
        warn(s"planned for ${plan.partitions} shuffle partitions, but running with $actual")
    }

    /** The hot keys, read in the columns' own types. Of two that are then equal, one counts. */
    private def readHotKeys(): DataFrame = {
      checkPartitions()
      val schema = "array<struct<key_text: array<string>, left_pieces: int, right_pieces: int, salts: array<int>>>"
      val listed = F.explode(F.from_json(F.lit(plan.hotKeys), DataType.fromDDL(schema))).as("listed")
      val key = types.zipWithIndex.map { case (name, i) =>
        if (name == "binary" && plan.keys(i).dataType == name) F.unbase64(F.col("key_text")(i))
        else F.expr(s"try_cast(key_text[$i] AS $name)")
      }
      val hot = F.max(F.expr("""struct(salts AS _unskew_salts,
        transform(sequence(0, left_pieces - 1), i -> slice(salts, i * right_pieces + 1, right_pieces)) AS _unskew_lines_0,
        transform(sequence(0, right_pieces - 1), j -> filter(salts, (s, i) -> i % right_pieces = j)) AS _unskew_lines_1)"""))
      val table = spark.range(0, 1, 1, 1).select(listed).select("listed.*").coalesce(1)
      F.broadcast(table.groupBy(keyHash(key).as(prefix + "hash")).agg(hot.as(prefix + "hot")))
    }

    private lazy val hotKeys: DataFrame = readHotKeys()

    def lookUp(rows: DataFrame, side: Int, how: String = "left"): DataFrame =
      rows.join(hotKeys, keyHash(keys(side)) === F.col(prefix + "hash"), how).drop(prefix + "hash")

    /** Of a row that was looked up; NULL if its key is not hot. */
    protected def hot(field: String): Column = F.col(prefix + "hot")("_unskew_" + field)

    /** By the row id, or else by the task that holds the row. A retry picks the same, in any order of rows. */
    protected def pick(choices: Column, rowId: Seq[String], ifCold: Column): Column = {
      val number = if (rowId.isEmpty) F.spark_partition_id() else F.xxhash64(rowId.map(name => F.col(quoted(name))): _*)
      F.when(choices.isNull, ifCold).otherwise(choices(F.abs(number % F.size(choices)).cast("int")))
    }

    /** Into a whole number of tasks for each piece of the most finely cut key. */
    def deal(rows: DataFrame, side: Int): DataFrame = {
      val listed = new ObjectMapper().readTree(plan.hotKeys)
      val field = if (side == LEFT) "left_pieces" else "right_pieces"
      val pieces = (1 +: (0 until listed.size).map(i => listed.get(i).path(field).asInt(listed.get(i).path("salts").size))).max
      if (pieces > 1) rows.repartition(pieces * math.ceil(plan.partitions.toDouble / pieces).toInt) else rows
    }

    def salt(rows: DataFrame, side: Int, rowId: Seq[String] = Nil): DataFrame =
      plus(lookUp(rows, side), pick(hot("salts"), rowId, F.lit(0)).as(saltName)).drop(prefix + "hot")
  }

  /** An aggregate or a window. `exact` names the columns whose equal values must fall into one piece. */
  class Groups(planned: Plan, rows: DataFrame, exact: Seq[String] = Nil) extends Steps(planned, Seq(rows)) {
    require(!rows.isStreaming, "unskew: a stream's state would hold salts that a refresh changes; use the plain query")
    types = keys(LEFT).map(typeOf(rows, _))
    if ((types ++ exact.map(name => typeOf(rows, F.col(quoted(name))))).exists(_.contains("collate"))) {
      warn("ignoring the hot keys, since collated text has several spellings of one value")
      plan = plan.copy(hotKeys = "[]")
    }

    /** Null-safe, because a window keeps NULL keys together. */
    def attach(rows: DataFrame, totals: DataFrame): DataFrame = {
      val names = types.indices.map(i => s"${prefix}key_$i")
      val on = keys(LEFT).zip(names).map { case (key, name) => key <=> F.col(name) }
      rows.join(totals.toDF(names ++ totals.columns.drop(names.size): _*), on.reduce(_ && _)).drop(names: _*)
    }
  }

  /** A join on `own`, on `using`, or else as the plan states. Its steps may run only if it `fits`. */
  class Join(planned: Plan, left: DataFrame, right: DataFrame, own: Option[Column], using: Seq[String], how: String,
             ownKeys: Seq[Seq[Column]]) extends Steps(planned, Seq(left, right)) {
    require(!(left.isStreaming && right.isStreaming), "unskew: a join of two streams keeps salts in its state, and " +
      "would lose matches when they change; use the plain join")
    private val kind: String = kindOf(how)
    private val filtersLeft: Boolean = kind == "semi" || kind == "anti"
    private val isStated: Boolean = own.isEmpty && using.isEmpty
    private val names: Seq[String] = if (isStated && plan.onNames) plan.keys.map(_.names(LEFT)) else using
    private val aliased: Seq[DataFrame] = inputs.zip(plan.aliases).map { case (rows, alias) => rows.alias(alias) }
    private val on: Column = own.getOrElse {
      if (names.isEmpty) equal(Seq(LEFT, RIGHT).map(keyColumns)) && F.expr(plan.condition)
      else names.map(name => of(LEFT, name) === of(RIGHT, name)).reduce(_ && _)
    }
    private val isUsing: Boolean = names.nonEmpty && (!plan.unions || filtersLeft)
    val sides: Seq[DataFrame] = if (own.nonEmpty || isUsing) inputs else aliased
    private var areColumns: Boolean = false
    val fits: Boolean = {
      val reason = try misfit() catch {
        case error: AnalysisException =>
          Some("its keys cannot be told from the other columns: " + error.getMessage.takeWhile(_ != '\n'))
      }
      reason.foreach(text => warn("running the plain join, because " + text))
      reason.isEmpty
    }

    private def of(side: Int, name: String): Column =
      if (own.nonEmpty) inputs(side)(quoted(name)) else F.col(quoted(plan.aliases(side)) + "." + quoted(name))

    private def keyColumns(side: Int): Seq[Column] = plan.keys.map(key => of(side, key.names(side)))

    private def equal(sides: Seq[Seq[Column]]): Column = plan.keys.indices.map { i =>
      if (plan.keys(i).nullSafe) sides(LEFT)(i) <=> sides(RIGHT)(i) else sides(LEFT)(i) === sides(RIGHT)(i)
    }.reduce(_ && _)

    private def typed(sides: Seq[Seq[Column]], casts: Seq[Boolean]): Seq[Seq[Column]] =
      sides.map(side => side.indices.map(i => if (casts(i)) side(i).cast(plan.keys(i).dataType) else side(i)))

    /** Whether rows that join have equal keys: if so, Spark drops that equality when it is added to `on`. */
    private def implies(sides: Seq[Seq[Column]]): Boolean = {
      val frames = if (own.nonEmpty) inputs else aliased
      def words(condition: Column) = planWords(frames(LEFT).join(frames(RIGHT), condition))
      !words(equal(sides)).exists(Set("CartesianProduct", "BroadcastNestedLoopJoin")) &&
        words(on) == words(on && equal(sides))
    }

    /** Why the steps could change this join's rows. If they cannot, it settles how keys are looked up. */
    private def misfit(): Option[String] = {
      if (!plan.joinTypes.map(kindOf).contains(kind)) return Some(s"the plan is not for the join type $how")
      if (plan.needsBatch && inputs.exists(_.isStreaming)) return Some("a stream cannot tell which copied rows have no match")
      if (ownKeys.exists(side => side.nonEmpty && side.size != plan.keys.size))
        return Some(s"leftKeys and rightKeys need ${plan.keys.size} items each")
      val inJoin = Seq(LEFT, RIGHT).map(side => if (ownKeys(side).isEmpty) keyColumns(side) else ownKeys(side))
      keys = Seq(LEFT, RIGHT).map(side => if (ownKeys(side).isEmpty) keys(side) else ownKeys(side))
      val found = Seq(LEFT, RIGHT).map(side => keys(side).map(typeOf(inputs(side), _)))
      if (found(LEFT).exists(name => name.contains("<") || name == "void"))
        return Some(s"keys of the types ${found(LEFT).mkString(", ")} cannot be looked up")
      val needed = found(LEFT).zip(found(RIGHT)).map { case (a, b) => a != b || a.contains("collate") }
      val isNamed = plan.keys.forall(key => key.names(LEFT) == key.names(RIGHT) && names.contains(key.names(LEFT)))
      val isEvident = (isStated || isNamed) && !needed.contains(true)
      Seq(needed, needed.map(_ => true)).find(casts => isEvident || implies(typed(inJoin, casts))) match {
        case Some(casts) =>
          areColumns = !casts.contains(true) && ownKeys.forall(_.isEmpty)
          keys = typed(keys, casts)
          types = keys(LEFT).map(typeOf(left, _))
          None
        case None => Some(s"it is not known to join ${plan.keys.map(_.names(LEFT)).mkString(", ")} as they are, or " +
          s"cast to ${plan.keys.map(_.dataType).mkString(", ")}; pass other expressions as leftKeys and rightKeys")
      }
    }

    def plain(): DataFrame =
      if (names.nonEmpty) left.join(right, names, how)
      else if (own.nonEmpty) left.join(right, on, how)
      else finish(aliased(LEFT).join(aliased(RIGHT), on, how))

    /** Each side's columns that `on` does not read: those that it does not name, if it resolves without them. */
    private def findUnread(): Seq[Seq[String]] = {
      val text = if (names.nonEmpty) names.mkString(" ") else on.toString.replace("``", "`")
      def isNamed(name: String) = Pattern.compile("(?iu)\\*|(?<!\\w)" + Pattern.quote(name) + "(?!\\w)").matcher(text).find
      val found = inputs.map(_.columns.toSeq.filterNot(isNamed))
      val resolves = Try(join(sides(LEFT).drop(found(LEFT): _*), sides(RIGHT).drop(found(RIGHT): _*)).schema).isSuccess
      if (resolves) found else Seq(Nil, Nil)
    }

    private lazy val unread: Seq[Seq[String]] = findUnread()

    private def columnsRead(side: Int): Seq[String] = inputs(side).columns.toSeq.filterNot(unread(side).contains)

    private def readsOnlyKeys(side: Int): Boolean =
      areColumns && columnsRead(side).forall(name => plan.keys.exists(_.names(side).equalsIgnoreCase(name)))

    /** Equal only for rows that `on` cannot tell apart. As text, Ann and ANN or -0.0 and 0.0 stay different. */
    private def markOf(side: Int): Column = {
      val read = columnsRead(side)
      val columns = if (read.map(lower).distinct.size < read.size) Seq("*") else read.map(quoted)
      val exact = Map("ignoreNullFields" -> "false", "timestampFormat" -> "yyyy-MM-dd HH:mm:ss.SSSSSSXXXXX",
        "timestampNTZFormat" -> "yyyy-MM-dd HH:mm:ss.SSSSSS")
      F.sha2(F.to_json(F.struct(columns.map(F.col): _*), exact), 256)
    }

    def hasKey(side: Int): Column =
      keys(side).zip(plan.keys).collect { case (part, key) if !key.nullSafe => part.isNotNull }.reduce(_ && _)

    def distinctKeys(rows: DataFrame, side: Int): DataFrame = {
      val (narrow, name) = (rows.drop(unread(side): _*), prefix + "distinct")
      if (readsOnlyKeys(side)) narrow.distinct() else plus(narrow, markOf(side).as(name)).dropDuplicates(name).drop(name)
    }

    /** The distinct hot keys of a side are few, unless `on` reads more of it. */
    def broadcastKeys(rows: DataFrame, side: Int): DataFrame = if (readsOnlyKeys(side)) F.broadcast(rows) else rows

    /** A row for each salt. Marks are for rows with several copies, or for all where the marks decide the result. */
    private def copies(rows: DataFrame, side: Int, salts: Column, marked: Boolean): DataFrame = {
      val line = prefix + "line"
      val needsMark = if (filtersLeft) F.lit(true) else F.size(salts) > 1
      val mark = if (marked) Seq(F.when(needsMark, markOf(side)).as(s"${prefix}mark_$side")) else Nil
      val numbered = F.posexplode(F.col(line)).as(Seq(s"${prefix}copy_$side", saltName))
      plus(plus(lookUp(rows, side), salts.as(line) +: mark: _*), numbered).drop(prefix + "hot", line)
    }

    def copy(rows: DataFrame, side: Int, marked: Boolean = false): DataFrame =
      copies(rows, side, F.coalesce(hot("salts"), F.array(F.lit(0))), marked)

    def grid(rows: DataFrame, side: Int, rowId: Seq[String] = Nil, marked: Boolean = false): DataFrame =
      copies(rows, side, pick(hot(s"lines_$side"), rowId, F.array(F.lit(0))), marked)

    def join(first: DataFrame, second: DataFrame, joinType: String = how): DataFrame = {
      val salted = Seq(saltName).filter(first.columns.contains)
      if (isUsing) first.join(second, names ++ salted, joinType)
      else first.join(second, (on +: salted.map(name => first(name) === second(name))).reduce(_ && _), joinType)
    }

    def pad(rows: DataFrame, side: Int): DataFrame =
      if (side == LEFT) join(rows, noRows(sides(RIGHT))) else join(noRows(sides(LEFT)), rows)

    /** The marks of the copied rows that join some row. */
    def matches(copied: DataFrame, other: DataFrame, side: Int): DataFrame = {
      val (mark, otherSide) = (F.col(s"${prefix}mark_$side"), 1 - side)
      val matched =
        if (filtersLeft) join(copied, other, "left_semi")
        else if (readsOnlyKeys(otherSide)) join(
          copied.where(mark.isNotNull && F.col(s"${prefix}copy_$side") === 0).drop(saltName),
          F.broadcast(distinctKeys(lookUp(sides(otherSide), otherSide, "left_semi"), otherSide)), "left_semi")
        else join(copied.where(mark.isNotNull), other.where(F.col(saltName) =!= 0), "left_semi")
      matched.select(mark.as(prefix + "matched"))
    }

    /** Of a row's unmatched copies only the first is kept, and only if no other copy has a match. */
    def joinCopies(first: DataFrame, second: DataFrame, matched: (Int, DataFrame)*): DataFrame = {
      def flagged(rows: DataFrame, side: Int) =
        if (matched.exists(_._1 != side)) plus(rows, F.lit(true).as(s"${prefix}present_$side")) else rows
      val lone = matched.map { case (side, _) =>
        F.when(F.col(s"${prefix}present_${1 - side}").isNull, F.col(s"${prefix}mark_$side")).as(s"${prefix}lone_$side")
      }
      val all = plus(join(flagged(first, LEFT), flagged(second, RIGHT)), lone: _*)
      matched.foldLeft(all) { case (joined, (side, marks)) =>
        val mark = F.col(s"${prefix}lone_$side")
        joined.where(mark.isNull || F.col(s"${prefix}copy_$side") === 0)
          .join(F.broadcast(marks), mark === F.col(prefix + "matched"), "left_anti")
      }
    }

    /** The left rows whose mark is, or is not, among the marks. A join on names moves its keys to the front. */
    def keep(rows: DataFrame, marks: DataFrame, joinType: String): DataFrame = {
      val kept = plus(lookUp(rows, LEFT), markOf(LEFT).as(prefix + "mark"))
        .join(marks.distinct(), F.col(prefix + "mark") === F.col(prefix + "matched"), joinType)
      if (isUsing) join(kept, noRows(right), "left_anti") else kept
    }

    /** A union takes its first branch's columns, so an empty one gives the caller's aliases back. */
    def finish(last: DataFrame): DataFrame = {
      val (result, keepsColumns) = (withoutHelpers(last), own.nonEmpty || isUsing)
      if (left.getClass.getName.contains(".connect.") && (plan.unions || !keepsColumns))
        warn("Spark Connect cannot find left(\"x\") in this result, so name columns by alias")
      lazy val relabelled = noRows(left.join(right, F.lit(false), how)).union(result)
      if (keepsColumns) result else if (names.isEmpty) relabelled else asJoinOnNames(result, relabelled)
    }

    private def merged(a: Column, b: Column): Column = if (kind == "full") F.coalesce(a, b) else if (kind == "right") b else a

    private def asJoinOnNames(result: DataFrame, relabelled: DataFrame): DataFrame = {
      val plainNames = plain().columns.toSeq
      Try(hideKeys(relabelled, plainNames)).filter(_.columns.toSeq == plainNames).getOrElse {
        warn("this result has each key once, so name it without its side")
        val once = names.indices.map(i => merged(of(LEFT, names(i)), of(RIGHT, names(i))).as(s"${prefix}key_$i"))
        val widened = result.select(once :+ F.col("*"): _*)
        noRows(plain()).union(names.foldLeft(widened)((rows, name) => rows.drop(of(LEFT, name)).drop(of(RIGHT, name))))
      }
    }

    /** A join on names hides each side's own keys, where right("k") still finds them. No other operator can, so
      * two such joins with an empty table, which Spark optimises away, hide the left keys and then the right. */
    private def hideKeys(result: DataFrame, plainNames: Seq[String]): DataFrame = {
      val (leftKeys, rightKeys) = (names.map(name => left(quoted(name))), names.map(name => right(quoted(name))))
      require(!result.select(leftKeys.head).sameSemantics(result.select(rightKeys.head)))
      val empty = noRows(spark.range(0).select(names.map(F.lit(null).as(_)): _*))
      val hidden = result.join(empty, names, "full").select(rightKeys :+ F.col("*"): _*).join(empty, names, "full")
      val once = names.indices.map(i => merged(leftKeys(i), rightKeys(i)).as(plainNames(i)))
      hidden.drop(names: _*).select(once :+ F.col("*"): _*)
    }
  }
}
