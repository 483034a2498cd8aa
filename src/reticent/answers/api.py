"""Templates, prompt sections and prices: `store.templates`, `store.layers` and `store.prices`."""

# mypy: disable-error-code="empty-body"

import builtins

from reticent.answers import costs, layers, templates
from reticent.answers.models import LayerFunction, Template
from reticent.core.client import Client, calls
from reticent.core.prices import Price


class Templates(Client):
    """The instructions with which prompts begin. The latest version is used, unless another is pinned."""

    @calls(templates.put_template)
    def put(self, name: str, text: str) -> Template:
        """Add a version, unless the latest has this text. A pin stays where it is."""

    @calls(templates.get_template)
    def get(self, name: str, version: int | None = None) -> Template:
        """Return this version, or the one in use."""

    @calls(templates.list_templates)
    def list(self) -> builtins.list[Template]:
        """Return the version in use of each template."""

    @calls(templates.template_history)
    def history(self, name: str) -> builtins.list[Template]:
        """Return all of a template's versions, oldest first."""

    @calls(templates.pin_template)
    def pin(self, name: str, version: int | None) -> Template:
        """Use this version, whatever is put later. Without a version, go back to the latest."""

    @calls(templates.roll_back_template)
    def roll_back(self, name: str) -> Template:
        """Pin the version before the one in use."""


class Layers(Client):
    """Sections of your own, for every prompt that this process builds."""

    @calls(layers.add_layer)
    def add(self, name: str, layer: LayerFunction) -> None:
        """Add a section to every prompt. The function's text, if any, is escaped and put in a tag of this name."""

    @calls(layers.remove_layer)
    def remove(self, name: str) -> None:
        """Undo `add`."""


class Prices(Client):
    """What models cost, in USD for a million tokens. A change applies to later calls only."""

    @calls(costs.put_price)
    def put(self, model: str, *, input: float, output: float = 0) -> Price:  # noqa: A002
        """Set a model's price, in USD for a million tokens. Give 0 for a free model."""

    @calls(costs.remove_price)
    def remove(self, model: str) -> None:
        """Remove a price that was put."""

    @calls(costs.list_prices)
    def list(self) -> builtins.list[Price]:
        """Return the built-in prices and your own, by model."""
