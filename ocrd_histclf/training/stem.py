"""Rewrites the first convolution of an int8 graph so that ONNX Runtime runs it faster, with the same answers.

Its quick kernels need at least four input channels, and a grey or RGB image has fewer. So each four columns of the
image are folded into channels, the weights are spread to match, and the output is unfolded again.
"""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

FOLD = 4
"""The width of every input must be a multiple of this."""


def fold_stem(model: onnx.ModelProto) -> None:
    """For a graph in QDQ form whose first convolution has a stride of 1, 2 or 4, and pads to keep the size."""
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    makers = {output: node for node in graph.node for output in node.output}
    convolution = next(node for node in graph.node if node.op_type == "Conv")
    image, weights, bias = (makers[name] for name in convolution.input)
    [result] = (node for node in graph.node if convolution.output[0] in node.input)
    attributes = {entry.name: helper.get_attribute_value(entry) for entry in convolution.attribute}
    (down, across), (top, left, bottom, _) = attributes["strides"], attributes["pads"]
    kernel, scales, offsets = (numpy_helper.to_array(stored[name]) for name in (*weights.input[:2], bias.input[0]))
    spread, before, after = _spread(kernel, across, left)
    nodes: list[onnx.NodeProto] = []

    def constant(value: Any) -> str:
        graph.initializer.append(numpy_helper.from_array(np.asarray(value), f"stem/constant{len(graph.initializer)}"))
        return graph.initializer[-1].name

    def apply(operator: str, *inputs: str, **settings: Any) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"stem/{len(nodes)}"], **settings))
        return nodes[-1].output[0]

    def regrouped(name: str, channels: int) -> str:
        """This costs nothing, as ONNX Runtime keeps int8 images with their channels last."""
        rows = apply("Reshape", apply("Transpose", name, perm=[0, 2, 3, 1]), constant([0, 0, -1, channels]))
        return apply("Transpose", rows, perm=[0, 3, 1, 2])

    folded = apply(
        "QLinearConv",
        regrouped(image.input[0], spread.shape[1]),
        *image.input[1:],
        *map(constant, (spread, np.tile(scales, FOLD // across), np.int8(0))),
        *result.input[1:],
        constant(np.tile(offsets, FOLD // across)),
        strides=[down, 1],
        pads=[top, before, bottom, after],
    )
    regrouped(folded, len(kernel))
    nodes[-1].output[0] = result.output[0]
    place = list(graph.node).index(result)
    for node in reversed(nodes):
        graph.node.insert(place, node)
    for node in (image, weights, bias, convolution, result):
        graph.node.remove(node)


def _spread(kernel: np.ndarray, stride: int, padding: int) -> tuple[np.ndarray, int, int]:
    """The kernel over folded columns, with its padding on the left and on the right."""
    outputs, inputs, height, width = kernel.shape
    places = FOLD // stride
    before, after = -(-padding // FOLD), ((places - 1) * stride + width - padding - 1) // FOLD
    spread = np.zeros((places, outputs, inputs, height, (before + 1 + after) * FOLD), kernel.dtype)
    for place in range(places):
        start = before * FOLD - padding + place * stride
        spread[place, ..., start : start + width] = kernel
    spread = spread.reshape(places * outputs, inputs, height, -1, FOLD).transpose(0, 4, 1, 2, 3)
    return spread.reshape(places * outputs, FOLD * inputs, height, -1), before, after
