import itertools
from importlib import import_module
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ndkit import MXNetError, autograd, nd, viz
from ndkit.viz.scene import Line
from ndkit.viz.tape_diagram import MAX_NODES, Diagram, read_tape


@pytest.fixture
def screen(shown, monkeypatch):
    monkeypatch.setattr(import_module("ndkit.viz.tape_diagram"), "display", shown)
    return shown


def variable(*values, ctx=None):
    x = nd.array(values, ctx)
    x.attach_grad()
    return x


def test_it_draws_names_ops_constants_and_values(screen, ctx):
    x, unnamed = variable(3, ctx=ctx), variable(1, 2, ctx=ctx)
    with autograd.record():
        y = (x * 5 + unnamed).sum()
    viz.graph(y, x=x, y=y)
    drawn = "x 3 variable 1 [1, 2] constant 5 multiply 15 add [16, 17] y = sum 33"
    assert " ".join(screen.words) == drawn


def test_the_tape_and_the_gradients_are_left_alone(screen):
    x = variable(3)
    x.grad[:] = 7
    with autograd.record():
        y = x * x
    viz.graph(y)
    assert x.grad.item() == 7
    y.backward()
    assert x.grad.item() == 6


def test_an_op_s_name_stays_text(screen):
    x = variable(1)
    with autograd.record():
        y = autograd.result("<b>&", x.array + 1, (x, lambda g: g))
    viz.graph(y)
    assert "<b>&" in ElementTree.fromstring(screen.html).itertext()


def test_a_tape_that_cannot_be_drawn_says_why():
    x = variable(1)
    with autograd.record():
        spent, stale, long = x * 2, x * x, x
        for _ in range(MAX_NODES):
            long = -long
    spent.backward()
    x[:] = 5
    reasons = {"used up": spent, "in place": stale, "holds 100": long}
    reasons |= {"not on the tape": nd.ones(1), "got ndarray": np.ones(1)}
    for reason, result in reasons.items():
        with pytest.raises(MXNetError, match=reason):
            viz.graph(result)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=14))
def test_no_box_overlaps_another_or_hides_a_wire(pairs):
    arrays = [variable(1), variable(2), nd.ones(1)]
    with autograd.record():
        for a, b in pairs:
            arrays.append(arrays[a % len(arrays)] + arrays[b % len(arrays)])
        result = nd.add_n(arrays[0], *arrays[-2:])
    diagram = Diagram(read_tape(result, {}))
    scene, boxes = diagram.scene(), [diagram.box(vertex) for vertex in diagram.vertices]
    for a, b in itertools.combinations(boxes, 2):
        assert a.left != b.left or a.bottom < b.top or b.bottom < a.top
    wires = [shape.points for shape in scene.shapes if isinstance(shape, Line)]
    middles = np.concatenate([np.add(points[1:], points[:-1]) / 2 for points in wires])
    for box in boxes:
        assert scene.view.top < box.top < box.bottom < scene.view.bottom
        assert scene.view.left < box.left < box.right < scene.view.right
        assert not (abs(middles - box.centre) < np.array(box[2:]) / 2).all(axis=1).any()


def test_values_are_exact_or_marked(screen):
    x, w = variable(50), variable(5.5, 1 / 3)
    with autograd.record():
        y = nd.concat(x**3, w * w, dim=0)
    viz.graph(y)
    assert "power 125000" in " ".join(screen.words)
    assert "multiply [30.25, ≈0.11]" in " ".join(screen.words)
