package unskew

import java.math.{BigDecimal => JavaDecimal}
import java.nio.charset.StandardCharsets.UTF_8
import java.util.Base64

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, Expression}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Key columns, and their values as the protocol writes them: a text for each column, or None for NULL. */
object Keys {
  type Text = Seq[Option[String]]

  /** Every column that the plugin adds starts with this, by which the service knows a cured operator. */
  val OwnPrefix: String = "_unskew_"

  def isOwn(key: Expression): Boolean = key match {
    case column: Attribute => column.name.startsWith(OwnPrefix)
    case _ => false
  }

  /** Whether equal keys of this type have equal bytes. Spark normalises a floating-point key before we see it. */
  def isPlain(dataType: DataType): Boolean = dataType match {
    case BooleanType | ByteType | ShortType | IntegerType | LongType | FloatType | DoubleType => true
    case StringType | BinaryType | DateType | TimestampType | TimestampNTZType | _: DecimalType => true
    case _ => false
  }

  def typeNames(keys: Seq[Expression]): Seq[String] = keys.map(_.dataType.catalogString)

  /** None for text that is not UTF-8. */
  def write(key: InternalRow, types: Seq[DataType]): Option[Text] = {
    val values = key.toSeq(types)
    val isReadable = values.forall {
      case text: UTF8String => UTF8String.fromString(text.toString) == text
      case _ => true
    }
    if (isReadable) Some(values.map(Option(_).map(writeValue))) else None
  }

  private def writeValue(value: Any): String = value match {
    case bytes: Array[Byte] => Base64.getEncoder.encodeToString(bytes)
    case decimal: Decimal => decimal.toJavaBigDecimal.toPlainString
    case other => other.toString
  }

  /** Throws IllegalArgumentException for a text that is no value of its type. */
  def read(key: Text, types: Seq[DataType]): InternalRow = {
    require(key.size == types.size, "a key has the wrong number of columns")
    InternalRow.fromSeq(key.zip(types).map { case (text, dataType) => text.map(readValue(_, dataType)).orNull })
  }

  private def readValue(text: String, dataType: DataType): Any = dataType match {
    case BooleanType => text.toBoolean
    case ByteType => text.toByte
    case ShortType => text.toShort
    case IntegerType | DateType => text.toInt
    case LongType | TimestampType | TimestampNTZType => text.toLong
    case FloatType => text.toFloat
    case DoubleType => text.toDouble
    case BinaryType => Base64.getDecoder.decode(text)
    case decimal: DecimalType =>
      require(text.matches("-?[0-9]{1,38}([.][0-9]{1,38})?"), "a key is not a decimal")
      val value = Decimal(new JavaDecimal(text))
      require(value.changePrecision(decimal.precision, decimal.scale), "a key is too large for its decimal type")
      value
    case _ => UTF8String.fromBytes(text.getBytes(UTF_8))
  }
}
