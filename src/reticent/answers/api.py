"""Templates, layers and prices: `store.templates`, `store.layers` and `store.prices`."""

from collections.abc import Callable
from typing import TypeVar

from reticent.answers import prices, rendering
from reticent.answers.building import OwnLayer
from reticent.answers.models import LayerName, Template
from reticent.answers.templates import Stack
from reticent.core.caller import Caller
from reticent.core.fields import Label, Text, Version
from reticent.core.prices import Price, PriceFields
from reticent.core.validation import checked, checked_id
from reticent.errors import InvalidInput, NotFound

T = TypeVar("T")
_List = list


class Templates:
    """The instructions with which prompts begin. The latest version is used, unless another is pinned."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def put(self, name: str, text: str) -> Template:
        """Add a version, unless the latest has this text. A pin stays where it is."""

        def put(stack: Stack) -> Template:
            rendering.compiled(checked_text := checked(Text, text, "text"))
            return stack.put(name, checked_text)

        return self._do("put", name, put)

    def get(self, name: str, version: int | None = None) -> Template:
        """Return this version, or the one in use."""
        return self._do(
            "get", name, lambda stack: stack.get(name, checked(Version | None, version, "version"))
        )

    def list(self) -> _List[Template]:
        """Return the version in use of each."""
        return self._do("list", None, lambda stack: [one for one in stack.all() if one.in_use])

    def history(self, name: str) -> _List[Template]:
        """Return all its versions, oldest first."""
        return self._do("history", name, lambda stack: stack.history(name))

    def pin(self, name: str, version: int | None) -> Template:
        """Use this version, whatever is put later. None goes back to the latest."""
        return self._do(
            "pin", name, lambda stack: stack.pin(name, checked(Version | None, version, "version"))
        )

    def roll_back(self, name: str) -> Template:
        """Pin the version before the one in use."""
        return self._do("roll_back", name, lambda stack: stack.roll_back(name))

    def _do(self, verb: str, name: str | None, work: Callable[[Stack], T]) -> T:
        caller, credential = self._caller, self._caller.credential
        with caller.doing(f"templates.{verb}", "admin") as access:
            credential.require_whole_tenant()
            access.subject = None if verb == "list" else checked_id(name, "name")
            return caller.runtime.database.transact(
                lambda connection: work(Stack(connection, credential.tenant, rendering.BUILT_IN))
            )


class Layers:
    """Layers of your own, for every prompt that this process builds."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def add(self, name: str, layer: OwnLayer) -> None:
        """The function is given a LayerRequest. Its text, if any, is escaped and put in a tag of this name."""
        self._caller.credential.require_database()
        if not callable(layer):
            raise InvalidInput("layer must be a function that takes a request and returns text or None.")
        self._caller.runtime.layers[checked(LayerName, name, "name")] = layer

    def remove(self, name: str) -> None:
        """Undo `add`."""
        self._caller.credential.require_database()
        if self._caller.runtime.layers.pop(name, None) is None:
            raise NotFound(f"There is no layer {name!r}.")


class Prices:
    """What models cost, in USD for a million tokens. A change counts for calls from then on."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def put(self, model: str, *, input: float, output: float = 0) -> Price:  # noqa: A002
        """Set a model's price. 0 is for one that is free."""

        def put(tenant: str) -> Price:
            price = Price(
                checked(Label, model, "model"), **dict(PriceFields.of({"input": input, "output": output}))
            )
            return prices.put(self._caller.runtime.database, tenant, price)

        return self._do("put", put)

    def remove(self, model: str) -> None:
        """Undo `put`."""
        self._do(
            "remove",
            lambda tenant: prices.remove(
                self._caller.runtime.database, tenant, checked(Label, model, "model")
            ),
        )

    def list(self) -> list[Price]:
        """Return the built-in prices and your own, by model."""
        table = self._do("list", lambda tenant: prices.table(self._caller.runtime.database, tenant))
        return [table[model] for model in sorted(table)]

    def _do(self, verb: str, work: Callable[[str], T]) -> T:
        with self._caller.doing(f"prices.{verb}", "admin"):
            self._caller.credential.require_whole_tenant()
            return work(self._caller.credential.tenant)
