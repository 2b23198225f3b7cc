"""The built-in activations that every report shows, whatever was trained."""

from aifbench.spec import catalogue
from aifbench.spec.activation import act_spec
from aifbench.spec.ids import act_id
from aifbench.spec.settings import ActSpec

# In the order of the paper's survey.
SURVEYED = (
    "binary_step",
    "linear",
    "sigmoid",
    "tanh",
    "relu",
    "leaky_relu",
    "prelu",
    "elu",
    "selu",
    "softmax",
    "swish",
)
EPS_VALUES = (0.001, 0.01, 0.1, 1.0)


def builtin_id(name: str, **params: float) -> str:
    return act_id(act_spec(name, params))


def tabled() -> list[ActSpec]:
    """The rows that Table 2 always has."""
    return [*map(act_spec, catalogue.entries("act")), act_spec("aif", {"a": -0.1})]


def always_probed() -> list[ActSpec]:
    return [*tabled(), *(act_spec("aif", {"eps": eps}) for eps in EPS_VALUES)]
