package onnx

import "google.golang.org/protobuf/encoding/protowire"

// message is a protocol buffer in its wire form. This file holds all that is
// known of onnx.proto: the numbers are those of its fields.
type message []byte

func (m message) integer(field protowire.Number, v int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) text(field protowire.Number, texts ...string) message {
	for _, text := range texts {
		m = protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), text)
	}
	return m
}

func (m message) nested(field protowire.Number, inner ...message) message {
	for _, bytes := range inner {
		m = protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), bytes)
	}
	return m
}

// element is a TensorProto.DataType.
type element int64

const (
	float32Type element = 1
	uint8Type   element = 2
	int32Type   element = 6
	int64Type   element = 7
	stringType  element = 8
	boolType    element = 9
	float64Type element = 11
)

var elementNames = map[element]string{float32Type: "float32", float64Type: "float64", uint8Type: "uint8", stringType: "string", boolType: "bool"}

// tensorProto takes raw little-endian numbers, or texts.
func tensorProto(name string, of element, shape []int, raw []byte, texts []string) message {
	const dims, dataType, stringData, tensorName, rawData = 1, 2, 6, 8, 9
	var m message
	for _, size := range shape {
		m = m.integer(dims, int64(size))
	}
	m = m.integer(dataType, int64(of)).text(stringData, texts...).text(tensorName, name)
	if of != stringType {
		m = m.nested(rawData, raw)
	}
	return m
}

// attribute is an AttributeProto.
type attribute message

const attributeName, attributeType = 1, 20

func intAttribute(name string, v int) attribute {
	const value, intType = 3, 2
	return attribute(message{}.text(attributeName, name).integer(value, int64(v)).integer(attributeType, intType))
}

func intsAttribute(name string, values ...int) attribute {
	const value, intsType = 8, 7
	m := message{}.text(attributeName, name)
	for _, v := range values {
		m = m.integer(value, int64(v))
	}
	return attribute(m.integer(attributeType, intsType))
}

func textAttribute(name, text string) attribute {
	const value, textType = 4, 3
	return attribute(message{}.text(attributeName, name).text(value, text).integer(attributeType, textType))
}

func graphAttribute(name string, graph message) attribute {
	const value, graphType = 6, 5
	return attribute(message{}.text(attributeName, name).nested(value, graph).integer(attributeType, graphType))
}

func nodeProto(operator string, inputs, results []string, attributes []message) message {
	const input, output, opType, attribute = 1, 2, 4, 5
	return message{}.text(input, inputs...).text(output, results...).text(opType, operator).nested(attribute, attributes...)
}

// valueInfoProto describes a tensor of any number of rows: a vector if width is 0.
func valueInfoProto(name string, of element, width int) message {
	const dimValue, dimParam = 1, 2
	dims := []message{message{}.text(dimParam, "rows")}
	if width > 0 {
		dims = append(dims, message{}.integer(dimValue, int64(width)))
	}
	return shapedProto(value{name, of}, dims)
}

// rankProto describes a tensor of which only the number of axes is known.
func rankProto(v value, axes int) message { return shapedProto(v, make([]message, axes)) }

func shapedProto(v value, dims []message) message {
	const valueName, valueType, tensorType, elemType, shape, dim = 1, 2, 1, 1, 2, 1
	tensor := message{}.integer(elemType, int64(v.of)).nested(shape, message{}.nested(dim, dims...))
	return message{}.text(valueName, v.name).nested(valueType, message{}.nested(tensorType, tensor))
}

func graphProto(nodes, initializers, inputs, outputs []message) message {
	const node, name, initializer, input, output = 1, 2, 5, 11, 12
	return message{}.nested(node, nodes...).text(name, "evoae").nested(initializer, initializers...).
		nested(input, inputs...).nested(output, outputs...)
}

// A version is an operator set, with the oldest file format that holds it.
type version struct{ opset, format int64 }

// Older sets run in more places, so only a graph that reads text asks for the
// one that brought regular expressions.
var (
	numberVersion = version{opset: 18, format: 8}
	textVersion   = version{opset: 20, format: 9}
)

func modelProto(v version, graph message, metadata [][2]string) message {
	const irVersion, producerName, modelGraph, opsetImport, metadataProps = 1, 2, 7, 8, 14
	const domain, opsetVersion, key, value = 1, 2, 1, 2
	m := message{}.integer(irVersion, v.format).text(producerName, "evoae").nested(modelGraph, graph).
		nested(opsetImport, message{}.text(domain, "").integer(opsetVersion, v.opset))
	for _, pair := range metadata {
		m = m.nested(metadataProps, message{}.text(key, pair[0]).text(value, pair[1]))
	}
	return m
}
