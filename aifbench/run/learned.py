"""Logging the parameters that an activation learns, and the shapes that they give it."""

import torch

from aifbench.models.base import Net
from aifbench.models.site import Site
from aifbench.records.schema import Learned, LearnedValue

GRID = torch.linspace(-4, 4, 81)


def _sites_with_parameters(model: Net) -> dict[str, Site]:
    return {name: site for name, site in model.sites().items() if list(site.act.parameters())}


def _mean_curve(site: Site) -> list[float]:
    """f(x) with x in every channel, as the mean over channels. The two positions suit a conv's site."""
    device = next(site.act.parameters()).device
    x = GRID.to(device)[:, None, None, None].expand(-1, site.width * site.shrink, 2, 2)
    return site.act.eval()(x).mean((1, 2, 3)).tolist()


@torch.no_grad()
def log_parameters(learned: Learned, model: Net, epoch: int) -> None:
    for place, site in _sites_with_parameters(model).items():
        if not learned.x:
            learned.x, learned.initial = GRID.tolist(), _mean_curve(site)
        for name, values in site.act.named_parameters():
            spread = {"mean": float(values.mean()), "min": float(values.min()), "max": float(values.max())}
            short_name = name.removeprefix("code.").removeprefix("learned.").removesuffix("_")
            learned.history.append(LearnedValue(epoch=epoch, site=place, name=short_name, **spread))


@torch.no_grad()
def log_shapes(learned: Learned, model: Net) -> None:
    learned.final = {place: _mean_curve(site) for place, site in _sites_with_parameters(model).items()}
