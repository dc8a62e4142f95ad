"""Writing an ONNX graph as arithmetic. Reals are float64 throughout, but for the graph's ends."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partialmethod
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

# Fixed, as the onnx package's defaults run ahead of what runtimes can open.
OPSET, ML_OPSET, IR_VERSION = 17, 2, 8


@dataclass(frozen=True)
class Value:
    """A tensor of a graph."""

    graph: "Graph"
    name: str

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    __add__ = partialmethod(op, "Add")
    __sub__ = partialmethod(op, "Sub")
    __mul__ = partialmethod(op, "Mul")
    __truediv__ = partialmethod(op, "Div")
    __matmul__ = partialmethod(op, "MatMul")
    __gt__ = partialmethod(op, "Greater")
    __lt__ = partialmethod(op, "Less")

    def cast(self, dtype: DTypeLike) -> "Value":
        return self.op("Cast", to=_element_type(dtype))

    def take(self, places: Any, axis: int = 1) -> "Value":
        return self.op("Gather", np.asarray(places, dtype=np.int64), axis=axis)

    def along_rows(self, reduction: str) -> "Value":
        """The "Min", "Max" or "Mean" of `(batch, rows)`, as `(batch, 1)`."""
        return self.op(f"Reduce{reduction}", axes=[1])

    def sum(self, axis: int) -> "Value":
        """The axis stays, with a length of 1."""
        return self.op("ReduceSum", [axis])

    def where(self, chosen: Any, otherwise: Any) -> "Value":
        return self.op("Where", chosen, otherwise)


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: dict[str, tuple[Sequence[int | str], type]] = {}
        self._numbers = count()

    def input(self, name: str, shape: Sequence[int | str], kind: type = float) -> Value:
        """`(batch, *shape)` of float, int or str."""
        self._inputs[name] = (shape, kind)
        return Value(self, f"{name}_inside")

    def op(self, kind: str, *operands: Any, **attributes: Any) -> Value:
        """An operand that is not a Value becomes a constant of its own numpy type."""
        names = [self.constant(operand).name for operand in operands]
        result = Value(self, f"{kind}_{next(self._numbers)}")
        self._nodes.append(helper.make_node(kind, names, [result.name], **attributes))
        return result

    def sorted(self, values: Value, count: int) -> Value:
        """Along the first axis, whose length is `count`."""
        ordered, places = self._names(2)
        inputs = [values.name, self.constant([count]).name]
        self._nodes.append(helper.make_node("TopK", inputs, [ordered, places], axis=0, largest=0))
        return Value(self, ordered)

    def scan(
        self, step: Callable[..., list[Value]], states: list[Value], sequences: list[Value]
    ) -> list[Value]:
        """The last of `states = step(*states, *rows)`, over the rows of the `sequences`."""
        outer, self._nodes = self._nodes, []
        given = self._names(len(states) + len(sequences))
        made = [one.name for one in step(*(Value(self, name) for name in given))]
        ends = (
            [helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, None) for name in names]
            for names in (given, made)
        )
        body, self._nodes = helper.make_graph(self._nodes, "step", *ends), outer
        inputs, results = [one.name for one in (*states, *sequences)], self._names(len(states))
        self._nodes.append(
            helper.make_node("Scan", inputs, results, body=body, num_scan_inputs=len(sequences))
        )
        return [Value(self, name) for name in results]

    def _names(self, count: int) -> list[str]:
        return [f"value_{next(self._numbers)}" for _ in range(count)]

    def places(self, text: Value, keys: Sequence[str], unknown: int) -> Value:
        """Where each text stands in `keys`."""
        return self.op(
            "LabelEncoder",
            text,
            domain="ai.onnx.ml",
            keys_strings=keys,
            values_int64s=range(len(keys)),
            default_int64=unknown,
        )

    def include(self, other: onnx.ModelProto, inputs: Mapping[str, Value]) -> Value:
        """The output of another model, given its inputs by name."""
        prefix = f"network_{next(self._numbers)}/"
        graph = onnx.compose.add_prefix(other, prefix).graph
        for spec in graph.input:
            source, to = inputs[spec.name.removeprefix(prefix)], spec.type.tensor_type.elem_type
            self._nodes.append(_cast(source.name, spec.name, to))
        self._nodes.extend(graph.node)
        self._constants.extend(graph.initializer)
        return Value(self, graph.output[0].name).cast(np.float64)

    def model(self, forecast: Value, horizon: int, dtype: DTypeLike) -> onnx.ModelProto:
        """The finished model, whose real inputs and output are of `dtype`."""
        inputs, nodes = [], []
        for name, (shape, kind) in self._inputs.items():
            inputs.append(_end(name, dtype if kind is float else kind, shape))
            nodes.append(_cast(name, f"{name}_inside", _element_type(kind)))
        nodes += [*self._nodes, _cast(forecast.name, "forecast", _element_type(dtype))]
        output = _end("forecast", dtype, [horizon])
        return helper.make_model(
            helper.make_graph(nodes, "curvefit", inputs, [output], self._constants),
            opset_imports=[
                helper.make_opsetid("", OPSET),
                helper.make_opsetid("ai.onnx.ml", ML_OPSET),
            ],
            ir_version=IR_VERSION,
            producer_name="curvefit",
        )

    def constant(self, operand: Any) -> Value:
        if isinstance(operand, Value):
            return operand
        name = f"constant_{next(self._numbers)}"
        self._constants.append(numpy_helper.from_array(np.asarray(operand), name))
        return Value(self, name)


def _end(name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, _element_type(dtype), ["batch", *shape])


def _cast(source: str, target: str, element_type: int) -> onnx.NodeProto:
    return helper.make_node("Cast", [source], [target], to=element_type)


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
