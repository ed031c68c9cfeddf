"""Reading `Behaviour = "Assault"` as `behaviour = "assault"`, wherever only one name can be meant."""

from collections.abc import Collection
from typing import Any

from msgspec import inspect as kinds

from defilade.mistakes import choices_of


def spelling(name: Any, known: Collection[str]) -> Any:
    """The known name that differs from `name` only in letter case, if there is just one; else `name`."""
    if not isinstance(name, str) or name in known:
        return name
    matches = [each for each in known if each.casefold() == name.casefold()]
    return matches[0] if len(matches) == 1 else name


def respell(value: Any, kind: kinds.Type) -> Any:
    """`value` with its keys and its fixed words spelt as the schema has them."""
    for choice in choices_of(kind):
        if isinstance(choice, kinds.StructType) and isinstance(value, dict):
            fields = {field.encode_name: field.type for field in choice.fields}
            keys = [spelling(key, fields) for key in value]
            if len(set(keys)) == len(keys):
                pairs = zip(keys, value.values(), strict=True)
                return {key: respell(inner, fields.get(key, kinds.AnyType())) for key, inner in pairs}
        elif isinstance(choice, kinds.DictType) and isinstance(value, dict):
            return {key: respell(inner, choice.value_type) for key, inner in value.items()}
        elif isinstance(choice, kinds.ListType) and isinstance(value, list):
            return [respell(inner, choice.item_type) for inner in value]
        elif isinstance(choice, kinds.LiteralType):
            return spelling(value, [each for each in choice.values if isinstance(each, str)])
    return value
