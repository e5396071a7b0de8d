"""Errors that a user can act on. The command line prints each as one line."""

import importlib
from types import ModuleType


class BundleError(ValueError):
    """A model bundle is missing, damaged or from a newer release."""


class EngineError(RuntimeError):
    """An engine can't run on this machine."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that an extra provides, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        message = f"{error.name} is not installed. From the Penjing folder, run: pip install '.[{extra}]'"
        raise ModuleNotFoundError(message, name=error.name) from None
