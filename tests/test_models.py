"""Architectures, initialisation and random streams."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from helpers import build, stages_of

from aifbench.activations.factory import ActFactory
from aifbench.models.base import Blueprint
from aifbench.models.capsnet import CapsNet, route
from aifbench.models.cnn import CNN
from aifbench.models.resnet20 import ResNet20
from aifbench.models.site import Site
from aifbench.spec import catalogue
from aifbench.spec.activation import act_spec
from aifbench.spec.settings import ModelSpec
from aifbench.training.loop import Trainer
from aifbench.training.optimiser import make_optimiser, rate_factor

SMALL = ["dataset=mnist5k", "train_size=200", "image_size=14"]
CPU = torch.device("cpu")


def blueprint(shape, act="relu"):
    return Blueprint(shape, 10, ActFactory(act_spec(act)), ModelSpec(kind="test", revision=1))


@pytest.mark.parametrize(
    ("model", "shape", "count", "sites"),
    [
        (CNN, (1, 28, 28), 1_199_882, 3),
        (ResNet20, (3, 32, 32), 272_378, 19),
        (CapsNet, (3, 32, 32), 280_640, 4),
    ],
)
def test_parameter_counts(model, shape, count, sites):
    net = model(blueprint(shape))
    assert (sum(each.numel() for each in net.parameters()), len(net.sites())) == (count, sites)


@pytest.mark.parametrize("model", ["cnn", "resnet20", "capsnet", "net2net", "mobilenet"])
def test_every_builtin_trains_in_every_model(model):
    for act in [*catalogue.entries("act"), "torch.nn:GLU"]:
        spec, inputs, net = build(
            "dataset=mnist5k",
            "train_size=10",
            f"image_size={32 if model == 'mobilenet' else 14}",
            f"model={model}",
            f"act={act}",
        )
        scores = Trainer(net, spec.recipe, CPU, "fp32").train([inputs.example(4)], [1e-3])
        assert np.isfinite(scores.loss), act


@pytest.mark.parametrize("model", ["cnn", "resnet20", "capsnet", "net2net", "mobilenet", "timm"])
def test_every_model_learns_with_lsuv(model):
    size = ["image_size=32"] if model in ("mobilenet", "timm") else []
    spec, inputs, stages = stages_of(*SMALL, *size, f"model={model}", "act=swish", "init=lsuv")
    trainer = Trainer(stages[0].build(None), spec.recipe, CPU, "fp32")
    rate = 0.01 if model == "net2net" else 0.001
    for epoch in range(3):
        scores = trainer.train(inputs.train.shuffled(20, 0, epoch), [rate] * 10)
    assert scores.accuracy > 0.35


def test_lsuv_gives_unit_variance_and_short_capsules():
    _, inputs, net = build(*SMALL, "model=capsnet", "act=aif", "init=lsuv", "image_size=28")
    spreads = []
    for _, layer in net.fresh_layers():
        layer.register_forward_hook(lambda _, x, y: spreads.append(y.std().item()))
    assert net(inputs.example(128)[0]).mean().item() == pytest.approx(0.3, abs=0.01)
    assert spreads == pytest.approx([1] * 4, abs=1e-3)


def test_activations_share_weights_batches_and_dropout_but_seeds_do_not():
    def first_step(*overrides):
        spec, inputs, net = build(*SMALL, *overrides)
        Trainer(net, spec.recipe, CPU, "fp32").seed_epoch(spec.seed, 1)
        images, _ = next(inputs.train.shuffled(8, spec.seed, 1, shift=True))
        torch.rand(len(spec.act.name))  # another user of the global stream
        return net.dense.weight, images, net.site3(torch.ones(8, 128)) == 0

    relu, prelu, other_seed = (
        first_step("act=relu"),
        first_step("act=prelu"),
        first_step("act=relu", "seed=1"),
    )
    assert all(map(torch.equal, relu, prelu))
    assert not any(map(torch.equal, relu, other_seed))


@pytest.mark.parametrize("share", [0.25, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    torch.manual_seed(0)
    site = Site(ActFactory(act_spec("linear")), 100, dropout=share)
    y = site(torch.ones(4000, 100))
    assert (y == 0).float().mean().item() == pytest.approx(share, abs=0.003)
    assert y.mean().item() == pytest.approx(1, abs=0.01)
    assert (site.eval()(torch.ones(2, 100)) == 1).all()


@pytest.mark.parametrize("act", ["maxout", "aifbench.activations:Maxout"])
def test_a_shortcut_is_added_to_each_piece_of_its_group(act):
    site, x, shortcut = Site(ActFactory(act_spec(act)), 3), torch.randn(2, 6, 2, 2), torch.randn(2, 3, 2, 2)
    torch.testing.assert_close(site(x, shortcut), site(x) + shortcut)


def test_only_activation_parameters_escape_weight_decay():
    spec, _, net = build(*SMALL, "model=resnet20", "act=prelu", "recipe=long")
    decayed, spared = make_optimiser(net, spec.recipe).param_groups
    assert (decayed["weight_decay"], spared["weight_decay"], decayed["nesterov"]) == (5e-4, 0, True)
    assert sum(each.numel() for each in spared["params"]) == 16 * 7 + 32 * 6 + 64 * 6


def test_schedules():
    assert [rate_factor("linear_tail", step, 100) for step in (0, 70, 85, 99)] == pytest.approx([1, 1, 0.5, 1 / 30])
    assert [rate_factor("warmup_cosine", step, 200) for step in (0, 9, 105, 200)] == pytest.approx([0.1, 1, 0.5, 0])


def test_routing_matches_a_slow_float64_reference():
    generator = np.random.default_rng(0)
    features, transform = generator.normal(size=(7, 5)), generator.normal(size=(3, 4, 5))
    votes = np.array([[matrix @ feature for feature in features] for matrix in transform])
    logits = np.zeros((3, 7))
    for _ in range(3):
        couplings = np.exp(logits) / np.exp(logits).sum(0)
        totals = [sum(couplings[k, i] * votes[k, i] for i in range(7)) for k in range(3)]
        capsules = np.array([total * np.linalg.norm(total) / (0.5 + total @ total) for total in totals])
        logits = np.array([[votes[k, i] @ capsules[k] for i in range(7)] for k in range(3)])
    found, found_couplings = route(torch.tensor(features)[None], torch.tensor(transform))
    np.testing.assert_allclose(found[0], capsules, atol=1e-7)
    np.testing.assert_allclose(found_couplings[0], couplings, atol=1e-7)
    np.testing.assert_allclose(found_couplings[0].sum(0), 1)


def test_margin_loss_and_a_zero_capsules_gradient():
    net = CapsNet(blueprint((1, 14, 14)))
    assert net.loss(torch.tensor([[0.5, 0.3, 0.05]]), torch.tensor([0])).item() == pytest.approx(0.4**2 + 0.5 * 0.2**2)
    torch.nn.init.zeros_(net.votes.weight)
    net.loss(net(torch.rand(2, 1, 14, 14)), torch.tensor([0, 1])).backward()
    assert all(parameter.grad.isfinite().all() for parameter in net.parameters())


def test_the_loop_takes_the_steps_of_a_textbook_script():
    """An independent CNN, dropout aside, trained from the same weights on the same batches."""
    spec, inputs, net = build(*SMALL, "act=swish")
    for site in net.sites().values():
        site.dropout = 0
    weights = {name: value.detach().clone().requires_grad_() for name, value in net.named_parameters()}
    optimiser, batches, losses = torch.optim.Adam(weights.values()), list(inputs.train.shuffled(50, 0, 1)), []
    for (x, labels), rate in zip(batches, rates := [1e-3, 2e-3, 1e-3, 5e-4], strict=True):
        for name in ("conv1", "conv2"):
            x = F.silu(F.conv2d(x, weights[f"{name}.weight"], weights[f"{name}.bias"]))
        x = F.silu(
            F.max_pool2d(x, 2).permute(0, 2, 3, 1).flatten(1) @ weights["dense.weight"].T + weights["dense.bias"]
        )
        loss = F.cross_entropy(x @ weights["output.weight"].T + weights["output.bias"], labels)
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert Trainer(net, spec.recipe, CPU, "fp32").train(batches, rates).loss == pytest.approx(np.mean(losses), rel=1e-5)
