import pytest
import torch
from helpers import stages_of

from aifbench.activations.factory import ActFactory
from aifbench.models.base import Blueprint
from aifbench.models.growth import widen
from aifbench.models.net2net import GrowingNet
from aifbench.spec import catalogue


def unsettle(model):
    """Biases and activation parameters as training might leave them: all different."""
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.ndim < 2:
                parameter += 0.1 * torch.randn_like(parameter)
    return model


def grow(*overrides):
    spec, inputs, stages = stages_of("model=net2net", "dataset=mnist5k", "train_size=20", "image_size=8", *overrides)
    models = [unsettle(stages[0].build(None))]
    for stage in stages[1:]:
        models.append(stage.build(models[-1]))
    x = inputs.example(20)[0]
    return spec, x, models, [model(x) for model in models]


@pytest.mark.parametrize(
    "act",
    [
        *(name for name in catalogue.entries("act") if name != "softmax"),
        "b*tanh(x); b=1",
        "torch.nn:GLU",
        "aifbench.activations:Maxout",
    ],
)
def test_widening_keeps_the_outputs(act):
    spec, x, (teacher, wider, _), outputs = grow(f"act={act}", "model.noise=0")
    assert wider.layers["conv1"].out_channels == 2 * teacher.layers["conv1"].out_channels
    torch.testing.assert_close(outputs[1], outputs[0], atol=1e-5, rtol=1e-4)

    # The recipe leaves conv2 alone, so widen across the conv-to-dense boundary as well.
    plan = Blueprint((1, 8, 8), 10, ActFactory(spec.act), spec.model)
    broad = GrowingNet(plan, {"conv1": 70, "conv2": 100, "dense1": 65})
    widen(teacher, broad, plan.act, noise=0, at_random=False)
    torch.testing.assert_close(broad(x), outputs[0], atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("act", "keeps"), [("relu", True), ("maxout", True), ("aif", False), ("swish", False)])
def test_deepening_keeps_the_outputs_only_where_f_of_f_is_f(act, keeps):
    *_, (_, wider, deeper) = grow(f"act={act}", "model.noise=0")
    assert torch.allclose(deeper, wider, atol=1e-5) == keeps


def test_by_default_no_two_rows_stay_tied_and_the_outputs_barely_move():
    _, _, models, (teacher, _, deeper) = grow("act=maxout")
    for layer in models[-1].layers.values():
        assert len(layer.weight.flatten(1).unique(dim=0)) == len(layer.weight)
    assert (deeper - teacher).norm() < 0.1 * teacher.norm()


def test_random_growth_keeps_the_old_weights_and_draws_the_new():
    _, _, (teacher, wider, deeper), outputs = grow("act=relu", "model.growth=random")
    assert torch.equal(wider.layers["conv2"].weight[:, :64], teacher.layers["conv2"].weight)
    assert len(wider.layers["conv1"].weight.flatten(1).unique(dim=0)) == 128
    assert (deeper.layers["conv3"].weight != 0).all()
    assert not torch.allclose(outputs[1], outputs[0], atol=1e-3)
