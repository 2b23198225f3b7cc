"""Swapping activations in timm's models, and the frozen backbone's features."""

import shutil

import numpy as np
import pytest
import timm
import torch
from helpers import build, specs
from PIL import Image
from torch.overrides import TorchFunctionMode

from aifbench import data
from aifbench.activations.factory import ActFactory
from aifbench.models.swap import swap_activations
from aifbench.protocols import transfer
from aifbench.spec.activation import act_spec
from aifbench.spec.errors import BadInput

ACTIVATIONS = {"relu", "relu_", "relu6", "hardtanh", "hardtanh_", "hardswish", "gelu", "silu"}


class Calls(TorchFunctionMode):
    """Every torch function that runs, whichever module hides it."""

    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.names.append(function.__name__)
        return function(*args, **(kwargs or {}))


def calls_of(model, x):
    with Calls() as calls:
        model(x)
    return calls.names


@pytest.mark.parametrize(
    "name",
    ["resnet18", "mobilenetv2_100", "mobilenetv3_small_050", "convnext_atto", "test_convnext", "test_vit"],
)
def test_no_activation_is_missed_no_gate_is_touched_and_channels_are_found(name):
    model = timm.create_model(name, **({"img_size": 64} if "vit" in name else {})).eval()
    x = torch.randn(2, 3, 64, 64)
    before = calls_of(model, x)
    swap_activations(model, ActFactory(act_spec("prelu")), 64)
    after = calls_of(model.eval(), x)  # a wrong channel count or axis would make PReLU raise
    assert not ACTIVATIONS & set(after)
    assert after.count("prelu") == sum(call in ACTIVATIONS for call in before) > 0
    assert after.count("hardsigmoid") == before.count("hardsigmoid")
    assert len([each for each in model.modules() if isinstance(each, torch.nn.PReLU)]) == after.count("prelu")


def test_the_channel_axis_is_last_in_a_transformer_even_with_as_many_tokens_as_channels():
    model = timm.create_model("test_vit", img_size=64, embed_dim=34, num_heads=2, mlp_ratio=0.5, depth=1)
    swap_activations(model, ActFactory(act_spec("prelu")), 64)
    assert (model.blocks[0].mlp.act.axis, model.blocks[0].mlp.act.width) == (-1, 17)


def test_swapping_in_the_models_own_activation_keeps_its_pretrained_features():
    _, inputs, net = build(
        "model=mobilenet", "model.swap=all", "act=torch.nn:ReLU6", "dataset=mnist5k", "image_size=32"
    )
    original = timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True, num_classes=0).eval()
    x = inputs.example(2)[0]
    torch.testing.assert_close(net.backbone.eval()(x), original(net.backbone[0](x)), atol=1e-4, rtol=1e-4)
    assert len(net.sites()) == 35 + 3 and all(each.requires_grad for each in net.parameters())


def test_a_shrinking_activation_and_a_model_without_sites_are_refused():
    with pytest.raises(BadInput, match="divides the channels by 2"):
        build("model=mobilenet", "model.swap=all", "act=maxout", "dataset=mnist5k", "image_size=32")
    with pytest.raises(BadInput, match="no activation module"):
        swap_activations(torch.nn.Conv2d(3, 3, 1), ActFactory(act_spec("aif")), 8)
    with pytest.raises(BadInput, match="Did you mean resnet18"):
        build("model=timm", "model.name=resnt18", "dataset=mnist5k", "image_size=32")


def test_features_are_timms_own_and_follow_a_changed_image_or_size(full_data, tmp_path):
    for synset in ("n01440764", "n02086240"):
        (tmp_path / synset).mkdir()
        for path in sorted((full_data / "imagenet20/val" / synset).iterdir())[:3]:
            shutil.copyfile(path, tmp_path / synset / path.name)

    def prepared(*overrides):
        data._read.cache_clear()
        (spec,) = specs("model=mobilenet", "dataset=folder", f"dataset.path={tmp_path}", *overrides)
        files = data.load_dataset(spec.dataset, spec.data_dir)
        return files.train.inputs, transfer.prepare(spec, files).train.inputs

    paths, features = prepared()
    backbone = timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True, num_classes=0).eval()
    preprocess = timm.data.create_transform(**timm.data.resolve_model_data_config(backbone))
    expected = backbone(torch.stack([preprocess(Image.open(path).convert("RGB")) for path in paths])).detach()
    assert np.linalg.norm(features - expected.numpy()) < 0.01 * expected.norm()

    assert prepared("act=relu", "seed=1")[1].filename == features.filename
    assert not np.allclose(prepared("image_size=64")[1], features)
    Image.open(paths[0]).rotate(90).save(paths[0])
    changed = prepared()[1]
    assert not np.allclose(changed[0], features[0]) and np.allclose(changed[1], features[1], atol=1e-5)


def test_a_composite_activation_is_replaced_whole():
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 3, 1), timm.models.metaformer.StarReLU())
    swap_activations(model, ActFactory(act_spec("tanh")), 8)
    x = torch.randn(2, 3, 8, 8)
    torch.testing.assert_close(model(x), model[0](x).tanh())
