"""From overrides to specs, and the ids that say which runs are the same."""

import itertools

import pytest
from helpers import specs

from aifbench.cli import main
from aifbench.spec import catalogue
from aifbench.spec.errors import BadInput
from aifbench.spec.ids import identify


def ids(*overrides):
    return [identify(spec) for spec in specs(*overrides)]


def test_every_shipped_config_composes():
    for model, recipe in itertools.product(catalogue.entries("model"), catalogue.entries("recipe")):
        found = specs(f"model={model}", f"recipe={recipe}", "dataset=mnist,folder")
        assert {(spec.model.kind, spec.recipe.name) for spec in found} == {(model, recipe)}
    assert len(specs("act=glob(*)")) == 15
    assert len(specs("dataset=glob(*,exclude=image*)", "seed=range(3)")) == 12


def test_the_paper_experiment_and_its_recipes():
    found = specs("experiment=paper")
    assert len(found) == 6 * 5 * 10
    assert {
        (s.model.kind, s.dataset.name): (s.recipe.optimizer, s.recipe.lr, s.recipe.epochs, s.recipe.augment)
        for s in found
    } == {
        ("cnn", "mnist"): ("adam", 1e-3, (12,), False),
        ("resnet20", "cifar10"): ("adam", 1e-3, (12,), True),
        ("capsnet", "cifar10"): ("adam", 1e-3, (10,), True),
        ("net2net", "mnist"): ("sgd", 0.01, (3, 3, 3), False),
        ("net2net", "cifar10"): ("sgd", 0.01, (8, 4, 4), False),
        ("mobilenet", "imagenet20"): ("adam", 1e-4, (50,), False),
    }


@pytest.mark.parametrize(
    ("overrides", "subjects"),
    [
        (["model=net2net"], {("net2net", "mnist"), ("net2net", "cifar10")}),
        (["dataset=mnist"], {("cnn", "mnist"), ("net2net", "mnist")}),
        (["model=cnn,capsnet", "dataset=mnist5k"], {("cnn", "mnist5k"), ("capsnet", "mnist5k")}),
    ],
)
def test_overrides_narrow_an_experiment(overrides, subjects):
    found = specs("experiment=paper", "seed=0", "act=relu", *overrides)
    assert sorted((spec.model.kind, spec.dataset.name) for spec in found) == sorted(subjects)


@pytest.mark.parametrize(("epochs", "shares"), [(1, (1, 1, 1)), (4, (2, 1, 1)), (8, (4, 2, 2)), (100, (50, 25, 25))])
def test_stages_share_epochs(epochs, shares):
    assert specs("model=net2net", "dataset=cifar10", f"epochs={epochs}")[0].recipe.epochs == shares


def test_another_spelling_is_the_same_run():
    plain = ids("model=resnet20", "act=aif,relu,leaky_relu,swish")
    spelled = [
        "model=ResNet20_v1",
        "dataset=CIFAR-10",
        "act=AIF,ReLU,LeakyReLU,silu",
        "+act.eps=1e-2",
        "lr=0.001",
    ]
    unhashed = [
        "image_size=32",
        "out=é ${x}",
        "device=cpu",
        "compile=true",
        "act.name=mine",
        "dataset.url=http://m/",
    ]
    assert ids(*spelled, *unhashed) == plain


def test_all_that_shapes_a_result_changes_its_id():
    changes = [
        "seed=0",
        "lr=0.01",
        "epochs=3",
        "batch_size=64",
        "init=lsuv",
        "train_size=100",
        "precision=fp32",
    ]
    changes += ["image_size=20", "recipe=long", "recipe.weight_decay=0.1", "model=net2net", "dataset=mnist5k"]
    assert len({ids(change)[0].setting_id for change in changes}) == len(changes)
    assert len({each.act_id for each in ids("act=aif,relu", "act.eps=0.1,1")}) == 3


def test_ids_stay_as_released():
    """A changed id would retrain every user's finished runs."""
    assert ids("act=aif")[0].act_id == "d6472d359fb1"
    assert ids("act=aif")[0].setting_id == "4db6ad05bbd1"


def test_users_yaml_works_through_config_dir(tmp_path):
    folder = tmp_path / "mé $conf"
    files = {
        "act/Soft.yaml": "\ufefffunction: x*sigmoid(b*x); b=1\r\nname: Soft\r\nb: 2\r\n",
        "act/wide.yaml": "defaults: [aif, _self_]\neps: 1\n",
        "experiment/grid.yaml": "shared: {seed: range(2)}\nsets:\n- {act: [soft, wide, 'max(0,x)'], epochs: 2}\n",
        "experiment/overlay.yaml": "# @package _global_\ndefaults:\n- override /model: resnet20\n"
        "lr: 0.5\nepochs: ${batch_size}\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    acts = {spec.act.name: spec.act.params for spec in specs("experiment=grid", config_dir=folder)}
    assert acts == {"Soft": {"b": 2.0}, "aif [eps=1.0]": {"eps": 1.0, "a": 0.1}, "max(0,x)": {}}
    (spec,) = specs("experiment=overlay", "batch_size=7", config_dir=folder)
    assert (spec.model.kind, spec.dataset.name, spec.recipe.lr, spec.recipe.epochs) == (
        "resnet20",
        "cifar10",
        0.5,
        (7,),
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run act=swsh", "Did you mean swish?"),
        ("run modle=cnn", "Did you mean model?"),
        ("run model=resnet2", "Did you mean resnet20?"),
        ("run epochs=2,0", "from 1 to"),
        ("run lr=-1", "greater than 0"),
        ("run lr=nan", "lr=nan"),
        ("run seed=0.5", "integer"),
        ("run seed=range(0)", "no value"),
        ("run precision=fp16", "'bf16'"),
        ("run device=gpu", "cuda:N"),
        ("run act=relu act.eps=1", "no activation of this command has it"),
        ("run act.eps=big", "finite number"),
        ("run model.noise=0", "no model of this command has it"),
        ("run seed=range(1000000000)", "over 10,000 runs"),
        ("run seed=range(200) lr=range(1,200)", "over 10,000 runs"),
        ("run hydra/launcher=submitit_slurm", "launcher=slurm"),
        ("run act=missing.py:F", "missing.py"),
        ("run cnn", "key=value"),
        ("run out=/dev/null/runs", "not a folder"),
        ("rnu", "Did you mean run?"),
        ("compare", "needs a candidate"),
        ("compare act=aif seed=1", "seeds=N"),
        ("compare act=aif,relu", "one candidate"),
        ("compare act=aif sedes=3", "Did you mean seeds?"),
        ("report nowhere", "not a folder"),
        ("inspect aif act.eps=0", "greater than 0"),
    ],
)
def test_bad_input_is_refused_in_a_line_or_two(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    error = capsys.readouterr().err
    assert message in error and len(error.splitlines()) <= 2
    assert not list(tmp_path.iterdir())


def test_no_setting_of_a_user_is_silently_dropped(tmp_path):
    (tmp_path / "experiment").mkdir()
    for name, text in {"soft": "act: {eps: 0.5}", "demo": "lr: 1", "plain": "model: resnet20"}.items():
        (tmp_path / f"experiment/{name}.yaml").write_text(f"# @package _global_\n{text}\n")
    (tmp_path / "experiment/blank.yaml").touch()
    found = specs("experiment=soft", "act=aif,relu", config_dir=tmp_path)
    assert [spec.act.params for spec in found] == [{"eps": 0.5, "a": 0.1}, {}]
    assert specs("experiment=demo", "recipe.epochs=1")[0].recipe.epochs == (1,)
    for name, message in [("demo", "name of a built-in"), ("plain", "override /model"), ("blank", "is empty")]:
        with pytest.raises(BadInput, match=message):
            specs(f"experiment={name}", config_dir=tmp_path)
