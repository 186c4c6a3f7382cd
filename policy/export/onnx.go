package export

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gopilco/pilco/policy"
)

// ONNX returns the policy as an ONNX model of opset 17, in operations that onnxruntime has for float64.
//
// It maps the vectors "reading" and "memory" to "action", "next_memory" and the flag "ok". A policy that remembers
// nothing has neither memory. If ok is false, the action is the one nearest to zero and the memory is unchanged.
// The metadata "spec" and "memory" hold the plant's declaration and the first memory, as JSON.
func ONNX(s *policy.Stored) ([]byte, error) {
	last, err := lastUses(s, onnxPrinters)
	if err != nil {
		return nil, err
	}
	g := &graph{}
	signals, actions, memory := len(s.Spec.Signals), len(s.Spec.Actions), len(s.Memory)
	x := g.input("reading", signals)
	if memory > 0 {
		x = g.nodeWith(integer("axis", 0), "Concat", x, g.input("memory", memory))
	}
	values := make([]value, len(s.Step))
	for i, in := range s.Step {
		switch values[i].shape = in.Shape; {
		case last[i] == 0:
		case in.Op == "input":
			values[i].name = g.node("Reshape", x, g.ints(in.Shape[:]...))
		case in.Op == "constant":
			values[i].name = g.doubles(in.Shape[:], in.Data...)
		default:
			values[i].name = onnxPrinters[in.Op](g, values[i], arguments(in, values), in.Attr)
		}
	}

	y := g.node("Reshape", values[len(values)-1].name, g.ints(actions+memory))
	all := g.nodeWith(integer("axis", 0), "Concat", "reading", y)
	ok := g.node("Not", g.node("IsNaN", g.node("ReduceSum", g.node("Sub", all, all)))) // x − x is NaN unless x is finite
	vector := func(entries []float64) string { return g.doubles([]int{len(entries)}, entries...) }
	lower, upper, idle := limits(s.Spec)
	action := g.node("Min", g.node("Max", g.slice(y, 0, 0, actions), vector(lower)), vector(upper))
	g.output("action", g.node("Where", ok, action, vector(idle)), typeDouble, actions)
	if memory > 0 {
		g.output("next_memory", g.node("Where", ok, g.slice(y, 0, actions, actions+memory), "memory"), typeDouble, memory)
	}
	g.output("ok", ok, typeBool, 1)
	return g.model(s)
}

// message is an encoded protocol buffer. The comments below name the fields as onnx.proto does.
type message []byte

func (m message) int(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, content []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), content)
}

func (m message) text(field protowire.Number, text string) message {
	return m.bytes(field, []byte(text))
}

// Values of TensorProto.DataType.
const (
	typeInt64  = 7
	typeBool   = 9
	typeDouble = 11
)

// graph is a GraphProto under construction. Its methods return the names of the tensors that they add.
type graph struct {
	message
	names int
}

func (g *graph) model(s *policy.Stored) ([]byte, error) {
	// ir_version, producer_name, graph with its name, opset_import with its domain and version
	model := message{}.int(1, 8).text(2, "pilco").bytes(7, g.text(2, "policy")).bytes(8, message{}.text(1, "").int(2, 17))
	for i, content := range []any{s.Spec, append([]float64{}, s.Memory...)} {
		text, err := json.Marshal(content)
		if err != nil {
			return nil, err
		}
		model = model.bytes(14, message{}.text(1, []string{"spec", "memory"}[i]).bytes(2, text)) // metadata_props: key, value
	}
	return model, nil
}

func (g *graph) newName() string {
	g.names++
	return fmt.Sprint("t", g.names)
}

func (g *graph) node(op string, inputs ...string) string { return g.nodeWith(nil, op, inputs...) }

func (g *graph) nodeWith(attributes message, op string, inputs ...string) string {
	return g.named(g.newName(), attributes, op, inputs...)
}

func (g *graph) named(output string, attributes message, op string, inputs ...string) string {
	node := slices.Clone(attributes).text(2, output).text(4, op) // attribute, output, op_type
	for _, input := range inputs {
		node = node.text(1, input)
	}
	g.message = g.bytes(1, node)
	return output
}

// integer and keyword return an attribute of a node: its name, its type, and then i or s.
func integer(name string, n int) message {
	return message{}.bytes(5, message{}.text(1, name).int(20, 2).int(3, n))
}

func keyword(name, text string) message {
	return message{}.bytes(5, message{}.text(1, name).int(20, 3).text(4, text))
}

func (g *graph) constant(kind int, shape []int, entries any) string {
	name := g.newName()
	raw, _ := binary.Append(nil, binary.LittleEndian, entries)   // a slice of numbers cannot fail
	tensor := message{}.int(2, kind).text(8, name).bytes(9, raw) // data_type, name, raw_data
	for _, length := range shape {
		tensor = tensor.int(1, length) // dims
	}
	g.message = g.bytes(5, tensor) // initializer
	return name
}

func (g *graph) doubles(shape []int, entries ...float64) string {
	return g.constant(typeDouble, shape, entries)
}

// number has three axes because onnxruntime folds a factor with fewer into a MatMul, and rounds it to float32.
func (g *graph) number(x float64) string { return g.doubles([]int{1, 1, 1}, x) }

func (g *graph) ints(entries ...int) string {
	wide := make([]int64, len(entries))
	for i, n := range entries {
		wide[i] = int64(n)
	}
	return g.constant(typeInt64, []int{len(wide)}, wide)
}

func (g *graph) slice(x string, axis, from, to int) string {
	return g.node("Slice", x, g.ints(from), g.ints(to), g.ints(axis))
}

func (g *graph) input(name string, length int) string {
	g.message = g.bytes(11, vectorInfo(name, typeDouble, length))
	return name
}

func (g *graph) output(name, x string, kind, length int) {
	g.named(name, nil, "Identity", x)
	g.message = g.bytes(12, vectorInfo(name, kind, length))
}

// vectorInfo returns the ValueInfoProto {name, type {tensor_type {elem_type, shape {dim {dim_value}}}}}.
func vectorInfo(name string, kind, length int) message {
	shape := message{}.bytes(1, message{}.int(1, length))
	return message{}.text(1, name).bytes(2, message{}.bytes(1, message{}.int(1, kind).bytes(2, shape)))
}
