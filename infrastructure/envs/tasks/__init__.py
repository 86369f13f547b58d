"""Registers the course's own tasks with Gymnasium. Each module here names some, and imports none."""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
