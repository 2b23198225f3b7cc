"""The compiled, channels-last and bf16 path against plain fp32 eager PyTorch."""

import copy
import random
import weakref

import pytest
import torch
from helpers import build, on_each_device

from aifbench.activations.factory import ActFactory
from aifbench.data import load_dataset
from aifbench.models.site import Site
from aifbench.protocols.stage import Inputs
from aifbench.spec.activation import act_spec
from aifbench.training import decompositions, winograd
from aifbench.training.compilation import compile_kernels
from aifbench.training.fused_site import FusedSite
from aifbench.training.hardware import configure, pick_device
from aifbench.training.loop import Trainer

SMALL = ["dataset=mnist5k", "train_size=100", "batch_size=16", "init=lsuv"]


def step(trainer, batch):
    """The loss, gradients, running statistics and evaluation loss after one pass."""
    trainer.seed_epoch(0, 1)
    trainer.model.train()
    loss, _ = trainer.score(*batch)
    loss.backward()
    gradients = {name: value.grad for name, value in trainer.model.named_parameters()}
    return loss.item(), gradients, dict(trainer.model.named_buffers()), trainer.evaluate([batch]).loss


@pytest.mark.parametrize(
    ("overrides", "precision"),
    [
        (["model=cnn", "act=aif", "image_size=13"], "fp32"),
        (["model=resnet20", "act=x*erf(softplus(b*x)); b=1", "image_size=8"], "fp32"),
        (["model=capsnet", "act=prelu", "image_size=16"], "fp32"),
        (["model=net2net", "act=maxout", "image_size=4"], "fp32"),
        (["model=mobilenet", "act=aif", "image_size=32"], "fp32"),
        (["model=cnn", "act=aif", "image_size=13"], "bf16"),
        *(
            pytest.param([f"model={model}", f"act={act}", "image_size=28"], precision, marks=pytest.mark.slow)
            for model in ("resnet20", "capsnet", "net2net")
            for act, precision in [("maxout", "fp32"), ("aif", "bf16")]
        ),
        pytest.param(["model=timm", "act=swish", "image_size=32"], "fp32", marks=pytest.mark.slow),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else value,
)
@on_each_device
def test_tuned_path_matches_plain_pytorch(overrides, precision, device):
    device = pick_device(device)
    configure(device, threads=1)
    spec, inputs, model = build(*SMALL, *overrides)
    batch = inputs.example(16)
    # Flat backgrounds tie in max-pooling, where rounding would pick the winner.
    batch = batch[0] + 0.1 * torch.rand(batch[0].shape, generator=torch.Generator().manual_seed(0)), batch[1]
    batch = batch[0].to(device), batch[1].to(device)
    plain = Trainer(copy.deepcopy(model), spec.recipe, device, "fp32")
    tuned = Trainer(model, spec.recipe, device, precision)
    compile_kernels(tuned, batch)

    loss, gradients, buffers, evaluation = step(tuned, batch)
    true_loss, true_gradients, true_buffers, true_evaluation = step(plain, batch)
    assert any(site.fused.identity for site in model.sites().values())
    tolerance = 1e-4 if precision == "fp32" else 0.03
    assert loss == pytest.approx(true_loss, rel=tolerance)
    assert evaluation == pytest.approx(true_evaluation, rel=tolerance)
    torch.testing.assert_close(buffers, true_buffers, rtol=tolerance, atol=tolerance)
    # In bf16 a deep net's gradient is noisy in any implementation, so only its direction is held.
    for name, true in true_gradients.items():
        error = (gradients[name] - true).norm() / true.norm().clamp_min(1e-12)
        assert error < (0.01 if precision == "fp32" else 0.6), name


@pytest.mark.parametrize("model", ["cnn", "resnet20", "capsnet", "net2net"])
@pytest.mark.parametrize("act", ["aif", "maxout", "max(b*x, sqrt(x*x+1)); b=0.5"])
def test_a_step_on_meta_leaves_no_tensor_behind_and_never_syncs(model, act):
    """Meta tensors have no values, so asking for one raises, and so does mixing devices."""
    meta = torch.device("meta")
    spec, _, net = build("dataset=mnist5k", "train_size=20", f"model={model}", f"act={act}")
    source = Inputs(spec, load_dataset(spec.dataset, spec.data_dir), meta).train
    scores = Trainer(net, spec.recipe, meta, "fp32").train(source.shuffled(20, 0, 1, True, True), [0.1])
    assert scores.correct.is_meta and scores.correct.shape == (20,)


def test_an_epoch_keeps_no_tensor_of_its_earlier_steps():
    """They would fragment the heap, and memory would grow with the data set."""
    spec, inputs, model = build(*SMALL, "image_size=8")
    trainer, made, alive = Trainer(model, spec.recipe, torch.device("cpu"), "fp32"), weakref.WeakSet(), []

    def watched(*batch):
        alive.append(len(made))
        outputs = trainer.score(*batch[:2])
        made.update(outputs)
        return outputs

    trainer.train_step = trainer.evaluate_step = watched
    with torch.no_grad():
        trainer.train(inputs.train.in_order(10), [0.1] * 10)
    trainer.evaluate(inputs.train.in_order(10))
    assert len(alive) == 20 and max(alive) == 2


class Scaled(torch.nn.Module):
    def __init__(self, dim, learns=True):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.ones(dim), requires_grad=learns)

    def forward(self, x):
        return (x.movedim(1, -1) * self.scale).movedim(-1, 1)


def jittered(x):
    return x * random.uniform(0.9, 1.1)


def fused_site(act, **params):
    site = Site(ActFactory(act_spec(act, params)), 4)
    site.fused = FusedSite(2)
    return site


def test_a_narrow_site_is_right_with_its_pixels_folded_together():
    """Four fp32 channels fold as ResNet20's sixteen do in bf16, and can be held to fp32's tolerance."""
    plain = Site(ActFactory(act_spec("aif")), 4, norm=True)
    fused = copy.deepcopy(plain)
    fused.fused = FusedSite(2)
    x, shortcut, upstream = (100 * torch.arange(3.0).view(3, 1, 1, 1, 1).eq(0) + torch.randn(3, 2, 3, 8, 4)).movedim(
        -1, 2
    )

    def everything(site):
        leaves = [x.detach().requires_grad_(), shortcut.detach().requires_grad_()]
        y = site(*leaves)
        return y, torch.autograd.grad(y, [*leaves, *site.parameters()], upstream), site.norm.state_dict()

    torch.testing.assert_close(everything(fused), everything(plain), atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize(("sides", "padding", "bias"), [((13, 22), 0, True), ((8, 7), 1, False)])
def test_winograds_convolution_is_torchs_own_in_fp64(sides, padding, bias):
    """Tiles overhang these images, and in the first case the last chunk is short."""
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(32, 40, 3, padding=padding, bias=bias)
    x = torch.randn(35, *sides, 32).movedim(-1, 1).requires_grad_()
    exact_layer, exact_x = copy.deepcopy(layer).double(), x.detach().double().requires_grad_()
    y, exact_y = winograd.convolve(layer, 35, x), exact_layer(exact_x)
    assert winograd.suits(layer) and not torch.equal(y, layer(x))
    upstream = torch.randn_like(y)
    found = y, *torch.autograd.grad(y, [x, *layer.parameters()], upstream)
    expected = exact_y, *torch.autograd.grad(exact_y, [exact_x, *exact_layer.parameters()], upstream.double())
    for ours, true in zip(found, expected, strict=True):
        assert (ours - true).norm() < 5e-6 * true.norm()


@pytest.mark.parametrize(
    "unlike", [{"stride": 2}, {"dilation": 2}, {"groups": 2}, {"padding": "same"}, {"padding_mode": "reflect"}], ids=str
)
def test_other_convolutions_are_left_to_torch(unlike):
    assert not winograd.suits(torch.nn.Conv2d(64, 64, 3, **{"padding": 1} | unlike))


def test_a_frozen_activations_kernel_is_not_reused_for_one_that_learns():
    for learns in (False, True):
        site = fused_site("test_tuned_path:Scaled", learns=learns)
        site(torch.ones(2, 4, 1, 1, requires_grad=True)).sum().backward()
    assert site.act.code.scale.grad.tolist() == [2] * 4  # `dim` was taken for the width


@pytest.mark.parametrize("act", ["torch.nn:RReLU", "test_tuned_path:jittered"])
def test_a_random_activation_is_not_frozen_into_a_kernel(act):
    with pytest.raises(NotImplementedError, match="random"):
        fused_site(act)(-torch.ones(2, 4, 1, 1))


def test_a_miscompiled_kernel_is_refused(monkeypatch):
    def miscompile(graph, *_, **__):
        return lambda *inputs: [None if each is None else each.flip(0) for each in graph(*inputs)]

    monkeypatch.setattr(torch._inductor, "standalone_compile", miscompile)
    with pytest.raises(ArithmeticError, match="disagrees"):
        fused_site("tanh")(torch.arange(8.0).view(2, 4, 1, 1))


def test_the_cheaper_softplus_and_mish_are_as_accurate_as_fp32():
    x = torch.cat([torch.linspace(-80, 80, 16_001), torch.tensor([-1e30, 1e30, torch.nan])])
    exact = x.double().requires_grad_()
    mish = torch.nn.functional.mish(exact)
    close = {"rtol": 1e-6, "atol": 1e-37, "equal_nan": True, "check_dtype": False}
    torch.testing.assert_close(decompositions.softplus(x), torch.nn.functional.softplus(exact), **close)
    torch.testing.assert_close(decompositions.mish(x), mish, **close)
    slope = torch.autograd.grad(mish.sum(), exact)[0]
    torch.testing.assert_close(decompositions.mish_backward(torch.ones_like(x), x), slope, **close | {"atol": 3e-7})
