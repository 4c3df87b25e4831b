import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths}

import scala.reflect.runtime.{currentMirror, universe}
import scala.reflect.runtime.universe._
import scala.tools.reflect.ToolBox

/** Checks what the compiler's lint does not: that lines fit, and that members and methods state their types. */
object Style {
  private val Columns: Int = 120
  private val parser: ToolBox[universe.type] = currentMirror.mkToolBox()

  def main(paths: Array[String]): Unit = {
    val faults = paths.flatMap(path => check(new String(Files.readAllBytes(Paths.get(path)), UTF_8)).map(path + _))
    faults.foreach(System.err.println)
    sys.exit(if (faults.isEmpty) 0 else 1)
  }

  private def check(source: String): Seq[String] = {
    val long = source.split('\n').toSeq.zipWithIndex.collect {
      case (line, index) if line.length > Columns => s":${index + 1}: over $Columns columns"
    }
    val tree = parser.parse(source.replaceFirst("^package .*", ""))
    val members = tree.collect { case template: Template => template.body.collect { case value: ValDef => value } }
    val methods = tree.collect { case method: DefDef if !method.name.encodedName.toString.contains("init$") => method }
    long ++ (members.flatten ++ methods).filter(lacksType).map(member => s": ${member.name} does not state its type")
  }

  /** A constant is inlined only if it has no type. */
  private def lacksType(member: ValOrDefDef): Boolean =
    member.tpt.isEmpty && !(member.mods.hasFlag(Flag.FINAL) && member.rhs.isInstanceOf[LiteralApi])
}
