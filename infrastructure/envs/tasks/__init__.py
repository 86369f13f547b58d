"""The course's own tasks, one to a module. Importing this package registers their ids with Gymnasium."""

import importlib
import pkgutil

import gymnasium as gym

from infrastructure._moved import MOVED
from infrastructure.envs.tasks import registry

__all__ = ["registry"]


def _import_added_modules() -> None:
    """A module that you add to this folder is imported, so that it can register tasks of its own.

    The course's own modules register nothing, and some are slow to import, so they wait until they are needed.
    They are those that a registered task names, and those that `MOVED` leads to.
    """
    own = {str(spec.kwargs.get("task", spec.entry_point)).partition(":")[0] for spec in gym.registry.values()}
    own |= {f"infrastructure.{path}" for path in MOVED.values()}
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        if module.name not in own:
            importlib.import_module(module.name)


_import_added_modules()
