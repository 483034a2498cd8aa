"""Long-term memory for AI agents that says only what everyone in the room may hear.

The names in `__init__.pyi` are the public interface. Every submodule is private.
"""

import lazy_loader

# Imported on first use, so that `reticent --help` loads no driver and no model.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
