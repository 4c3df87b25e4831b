package unskew

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import com.fasterxml.jackson.databind.node.ObjectNode
import com.fasterxml.jackson.module.scala.DefaultScalaModule

/** JSON through the Jackson that Spark ships. */
object Json {
  val Protocol: Int = 1

  val mapper: ObjectMapper = new ObjectMapper().registerModule(DefaultScalaModule)

  /** Values may be options, sequences, maps and other nodes. */
  def obj(members: (String, Any)*): ObjectNode = {
    val node = mapper.createObjectNode()
    members.foreach { case (name, value) => node.replace(name, mapper.valueToTree[JsonNode](value)) }
    node
  }

  /** Empty for anything but an array. */
  def items(node: JsonNode): Vector[JsonNode] = if (node.isArray) Vector.tabulate(node.size)(node.get) else Vector.empty
}
