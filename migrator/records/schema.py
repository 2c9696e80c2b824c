"""The message that both Example and SequenceExample parse as, built without TensorFlow.

Maps are declared as lists of entries, which is the same on the wire and quicker to walk.
"""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {"bytes": _Field.TYPE_BYTES, "float": _Field.TYPE_FLOAT, "int64": _Field.TYPE_INT64}
# Fields are numbered from 1. A feature's three kinds are named after the dtype that reads them.
_MESSAGES = {
    "Strings": ["repeated bytes value"],
    "Floats": ["repeated float value"],
    "Integers": ["repeated int64 value"],
    "Feature": ["oneof Strings string", "oneof Floats float32", "oneof Integers int64"],
    "FeatureEntry": ["one bytes key", "one Feature value"],
    "Features": ["repeated FeatureEntry entries"],
    "Steps": ["repeated Feature steps"],
    "StepsEntry": ["one bytes key", "one Steps value"],
    "Sequences": ["repeated StepsEntry entries"],
    "Record": ["one Features features", "one Sequences sequences"],
}


@cache
def record_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="record.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, declaration in enumerate(fields, 1):
            label, kind, field_name = declaration.split()
            field = message.field.add(name=field_name, number=number)
            field.label = _Field.LABEL_REPEATED if label == "repeated" else _Field.LABEL_OPTIONAL
            field.type = _SCALARS.get(kind, _Field.TYPE_MESSAGE)
            if kind in _MESSAGES:
                field.type_name = f".{kind}"
            if label == "oneof":
                field.oneof_index = 0
        if name == "Feature":
            message.oneof_decl.add(name="kind")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Record"))
