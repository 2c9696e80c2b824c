import subprocess
import sys

import pytest
from google.protobuf import descriptor_pb2, text_format

import tfmigrate
from tests.migrator.trees import write

DEFINITION = """
name: "job.proto"
enum_type { name: "Mode" value { name: "TRAIN" number: 200 } }
message_type {
  name: "Job"
  field { name: "size" number: 1 label: LABEL_OPTIONAL type: TYPE_INT32 default_value: "8" }
}
"""
FILE = text_format.Parse(DEFINITION, descriptor_pb2.FileDescriptorProto()).SerializeToString()
START = """\
import sys
_b=sys.version_info[0]<3 and (lambda x:x) or (lambda x:x.encode('latin1'))
from google.protobuf.internal import enum_type_wrapper
from google.protobuf import descriptor as _descriptor, message as _message
from google.protobuf import reflection as _reflection
DESCRIPTOR = _descriptor.FileDescriptor(name='job.proto', serialized_pb={})
_MODE = _descriptor.EnumDescriptor(name='Mode')
Mode = enum_type_wrapper.EnumTypeWrapper(_MODE)
TRAIN = 200
_JOB = _descriptor.Descriptor(name='Job', default=unicode("", "utf-8"))
_JOB.fields_by_name['size'].containing_oneof = None
_JOB.oneofs_by_name['a'].fields.append(None)
"""
BY_CALL = "Job = _reflection.GeneratedProtocolMessageType('Job', (_message.Message,), {})\n"
BY_CLASS = (
    "class Job(_message.Message):\n  __metaclass__ = _reflection.GeneratedProtocolMessageType\n"
)
ADDED = "DEFAULT = Job()\nDEFAULT.size += 1\nLIMIT = 3\n"


@pytest.mark.parametrize(
    ("literal", "end"),
    [(f"_b({repr(FILE)[1:]})", BY_CALL), (repr(FILE)[1:], BY_CLASS), (repr(FILE), BY_CALL)],
    ids=["protoc 3.5", "protoc 2.5", "protoc 3.12"],
)
def test_an_old_file_imports_and_keeps_what_its_owner_added(tmp_path, literal, end):
    result = tfmigrate.rewrite({"job_pb2.py": START.format(literal) + end + ADDED})
    assert (result.exit_code, result.requirements) == (0, ["protobuf"])
    write(tmp_path, result.files)
    code = "from job_pb2 import *; print(Job().size, DEFAULT.size, Mode.Name(TRAIN), LIMIT)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed == "8 9 TRAIN 3\n"
    assert tfmigrate.rewrite(result.files).files == {}
