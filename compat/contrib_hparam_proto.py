"""`HParamDef`, the message that `HParams.to_proto` fills. It reads what TF 1.15 serialized."""

from __future__ import annotations

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_OWN = ".tensorflow.HParamDef"
# By Python type: the kind's name, and the field numbers of one value and of a list.
_KINDS = {
    bool: ("bool", 7, 8),
    int: ("int64", 1, 4),
    float: ("float", 2, 5),
    (str, bytes): ("bytes", 3, 6),
}


def _message_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="hparam", package="tensorflow", syntax="proto3")
    message = file.message_type.add(name="HParamDef")
    choice = message.nested_type.add(name="HParamType")
    choice.oneof_decl.add(name="kind")
    for kind, one, many in _KINDS.values():
        item, holder = _Field.Type.Value(f"TYPE_{kind.upper()}"), f"{kind.title()}List"
        values = message.nested_type.add(name=holder)
        values.field.add(name="value", number=1, type=item, label=_Field.LABEL_REPEATED)
        choice.field.add(name=f"{kind}_value", number=one, type=item, oneof_index=0)
        choice.field.add(
            name=f"{kind}_list", number=many, type_name=f"{_OWN}.{holder}", oneof_index=0
        )
    entry = message.nested_type.add(name="HparamEntry", options={"map_entry": True})
    entry.field.add(name="key", number=1, type=_Field.TYPE_STRING)
    entry.field.add(name="value", number=2, type_name=f"{_OWN}.HParamType")
    message.field.add(
        name="hparam", number=1, type_name=f"{_OWN}.HparamEntry", label=_Field.LABEL_REPEATED
    )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(_OWN[1:]))


HParamDef = _message_class()


def _store(slot: Any, value: Any, item_type: type, is_list: bool) -> None:
    kinds = [kind for types, (kind, _, _) in _KINDS.items() if issubclass(item_type, types)]  # type: ignore[arg-type]
    if not kinds:
        raise ValueError(f"Unsupported parameter type: {item_type}")
    items = [v.encode() if isinstance(v, str) else v for v in (value if is_list else [value])]
    if is_list:
        getattr(slot, f"{kinds[0]}_list").value.extend(items)
    else:
        setattr(slot, f"{kinds[0]}_value", *items)


def _stored(slot: Any) -> Any:
    held = getattr(slot, slot.WhichOneof("kind"))
    items = [v.decode() if isinstance(v, bytes) else v for v in getattr(held, "value", [held])]
    return items if hasattr(held, "value") else items[0]
