package onnx

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
)

// A value is a tensor in the graph.
type value struct {
	name string
	of   element
}

// A step is a node or a constant, with the names that it reads and gives.
type step struct {
	proto message
	reads []string
	gives []string
}

// graph collects nodes in the order in which they run.
type graph struct {
	nodes, constants []step
	inputs, outputs  []message

	signature Signature
	version   version
	taken     map[string]bool
	scalars   map[scalarKey]value
	// stored finds a weight matrix by its first weight, so that a tied layer, and a
	// network that runs twice, keep one copy.
	stored map[*float32]value
	// bytesOf finds the bytes that a layer of codebooks has chosen, by its output.
	bytesOf map[value]value
}

type scalarKey struct {
	of element
	v  float64
}

func newGraph() *graph {
	return &graph{version: numberVersion, taken: map[string]bool{"": true}, scalars: map[scalarKey]value{}, stored: map[*float32]value{}, bytesOf: map[value]value{}}
}

// proto leaves out the steps that lead to no output, so that builders need not
// know which of their results will be used.
func (g *graph) proto() message {
	needed := map[string]bool{}
	for _, output := range g.signature.Outputs {
		needed[output.Name] = true
	}
	keep := func(steps []step) (kept []message) {
		for _, s := range slices.Backward(steps) {
			if slices.ContainsFunc(s.gives, func(name string) bool { return needed[name] }) {
				kept = append(kept, s.proto)
				for _, name := range s.reads {
					needed[name] = true
				}
			}
		}
		slices.Reverse(kept)
		return kept
	}
	nodes := keep(g.nodes)
	return graphProto(nodes, keep(g.constants), g.inputs, g.outputs)
}

// claim makes a name unique, as inputs, outputs and inner values share one name space.
func (g *graph) claim(name string) string {
	for g.taken[name] {
		name += "_"
	}
	g.taken[name] = true
	return name
}

func (g *graph) inner(kind string, of element) value {
	return value{g.claim(kind + "/" + strconv.Itoa(len(g.taken))), of}
}

// input declares a tensor of rows × width values, or a vector of rows if width is 0.
func (g *graph) input(name string, of element, width int) value {
	name = g.claim(name)
	g.inputs = append(g.inputs, valueInfoProto(name, of, width))
	g.signature.Inputs = append(g.signature.Inputs, Tensor{name, elementNames[of], width})
	return value{name, of}
}

// output publishes v, whose shape is as for input.
func (g *graph) output(name string, v value, width int) {
	name = g.claim(name)
	g.node("Identity", name, v)
	g.outputs = append(g.outputs, valueInfoProto(name, v.of, width))
	g.signature.Outputs = append(g.signature.Outputs, Tensor{name, elementNames[v.of], width})
}

// node adds an operator. Each argument is a value, an attribute, or a float64
// that stands for a scalar of the same type as the value before it.
func (g *graph) node(operator, result string, arguments ...any) {
	var inputs []string
	var attributes []message
	var last value
	for _, argument := range arguments {
		switch a := argument.(type) {
		case value:
			inputs, last = append(inputs, a.name), a
		case float64:
			inputs = append(inputs, g.scalar(last.of, a).name)
		case attribute:
			attributes = append(attributes, message(a))
		default:
			panic(fmt.Sprintf("onnx: %s takes no %T", operator, a))
		}
	}
	g.nodes = append(g.nodes, step{nodeProto(operator, inputs, []string{result}, attributes), inputs, []string{result}})
}

// typed adds an operator with one result of the given type.
func (g *graph) typed(of element, operator string, arguments ...any) value {
	result := g.inner(operator, of)
	g.node(operator, result.name, arguments...)
	return result
}

// op adds an operator whose result has the type of its first argument.
func (g *graph) op(operator string, first value, rest ...any) value {
	return g.typed(first.of, operator, append([]any{first}, rest...)...)
}

// test adds an operator whose result is boolean.
func (g *graph) test(operator string, arguments ...any) value {
	return g.typed(boolType, operator, arguments...)
}

func (g *graph) where(condition, then, otherwise value) value {
	return g.typed(then.of, "Where", condition, then, otherwise)
}

func (g *graph) cast(v value, to element) value {
	if v.of == to {
		return v
	}
	return g.typed(to, "Cast", v, intAttribute("to", int(to)))
}

// loop repeats body on a state of matrices, at most times and while a condition
// holds. The body returns the next condition and state, and may read any earlier value.
func (g *graph) loop(times int, condition value, state []value, body func(state []value) (value, []value)) []value {
	reads := []string{g.scalar(int64Type, float64(times)).name, condition.name}
	inputs := []message{rankProto(g.inner("step", int64Type), 0), rankProto(g.inner("condition", boolType), 0)}
	var inner, results []value
	var gives []string
	for i, v := range state {
		inner, results = append(inner, g.inner("state", v.of)), append(results, g.inner("Loop", v.of))
		reads, inputs, gives = append(reads, v.name), append(inputs, rankProto(inner[i], 2)), append(gives, results[i].name)
	}
	first := len(g.nodes)
	again, next := body(inner)
	outputs := []message{rankProto(again, 0)}
	for _, v := range next {
		outputs = append(outputs, rankProto(v, 2))
	}
	var nodes []message
	needs := slices.Clone(reads)
	for _, s := range g.nodes[first:] {
		nodes, needs = append(nodes, s.proto), append(needs, s.reads...)
	}
	attribute := graphAttribute("body", graphProto(nodes, nil, inputs, outputs))
	g.nodes = append(g.nodes[:first], step{nodeProto("Loop", reads, gives, []message{message(attribute)}), needs, gives})
	return results
}

// fold joins values with an operator of two arguments.
func (g *graph) fold(operator string, values []value) value {
	result := values[0]
	for _, v := range values[1:] {
		result = g.op(operator, result, v)
	}
	return result
}

// join puts matrices side by side.
func (g *graph) join(matrices []value) value {
	if len(matrices) == 1 {
		return matrices[0]
	}
	arguments := []any{intAttribute("axis", 1)}
	for _, m := range matrices {
		arguments = append(arguments, m)
	}
	return g.typed(matrices[0].of, "Concat", arguments...)
}

// asColumn turns a vector into a matrix of one column.
func (g *graph) asColumn(vector value) value { return g.op("Unsqueeze", vector, g.integers(1)) }

// column returns one column of a matrix as a vector.
func (g *graph) column(matrix value, at int) value {
	return g.op("Gather", matrix, g.scalar(int64Type, float64(at)), intAttribute("axis", 1))
}

// columns returns the given columns of a matrix.
func (g *graph) columns(matrix value, at []int) value {
	return g.op("Gather", matrix, g.integers(at...), intAttribute("axis", 1))
}

// columnRange returns width columns of a matrix from start on.
func (g *graph) columnRange(matrix value, start, width int) value {
	return g.op("Slice", matrix, g.integers(start), g.integers(start+width), g.integers(1))
}

// largest names the largest column in each row of scores; the first wins a tie.
func (g *graph) largest(scores value, names []string) value {
	return g.op("Gather", g.texts(names), g.typed(int64Type, "ArgMax", scores, intAttribute("axis", 1), intAttribute("keepdims", 0)))
}

type number interface{ int | float32 | float64 }

// constant stores numbers as the given type. Without a shape it stores a scalar.
func constant[T number](g *graph, of element, numbers []T, shape ...int) value {
	var raw []byte
	switch of {
	case float32Type:
		raw = pack[float32](numbers)
	case float64Type:
		raw = pack[float64](numbers)
	case int32Type:
		raw = pack[int32](numbers)
	default:
		raw = pack[int64](numbers)
	}
	return g.store(of, shape, raw, nil)
}

func (g *graph) store(of element, shape []int, raw []byte, texts []string) value {
	v := g.inner("constant", of)
	g.constants = append(g.constants, step{proto: tensorProto(v.name, of, shape, raw, texts), gives: []string{v.name}})
	return v
}

func pack[To int32 | int64 | float32 | float64, From number](numbers []From) []byte {
	converted := make([]To, len(numbers))
	for i, v := range numbers {
		converted[i] = To(v)
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, converted) // fails only for other types
	return raw
}

func (g *graph) scalar(of element, v float64) value {
	key := scalarKey{of, v}
	if _, ok := g.scalars[key]; !ok {
		g.scalars[key] = constant(g, of, []float64{v})
	}
	return g.scalars[key]
}

func (g *graph) integers(numbers ...int) value { return constant(g, int64Type, numbers, len(numbers)) }

func (g *graph) texts(texts []string) value {
	return g.store(stringType, []int{len(texts)}, nil, texts)
}

// perColumn returns one number for each column of a matrix, or a scalar if they are all alike.
func (g *graph) perColumn(of element, numbers []float64) value {
	if slices.Min(numbers) == slices.Max(numbers) {
		return g.scalar(of, numbers[0])
	}
	return constant(g, of, numbers, len(numbers))
}

// unless applies an operator to each column and its number, unless all numbers are neutral.
func (g *graph) unless(neutral float64, operator string, matrix value, numbers []float64) value {
	if slices.Min(numbers) == neutral && slices.Max(numbers) == neutral {
		return matrix
	}
	return g.op(operator, matrix, g.perColumn(matrix.of, numbers))
}
