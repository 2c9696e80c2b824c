"""How the CPU time of `rewrite --dry-run` grows when a generated program doubles.

    python benchmarks/growth.py [--shape NAME...] [--use NAME...] [--size N] [--keep FOLDER]

A shape passes a value `x` through N steps. A use decides what `x` is and what the rewrite must find
out about it. A ratio near 2 is linear, and one near 4 quadratic. Start-up time is left out.
"""

import argparse
import resource
from collections.abc import Callable
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from processes import Tool, Work, program, started

IMPORTS = "import sys\nimport numpy as np\nimport tensorflow as tf\n"


class Use(NamedTuple):
    start: str
    end: str


_RUN = """with tf.Session() as session:
    tf.train.start_queue_runners(session)
    session.run(x)
"""
USES = {
    "plain": Use("x = tf.placeholder(tf.float32)\n", "tf.Session().run(x)\n"),
    "queue": Use(
        "files = tf.train.string_input_producer(['a'])\n"
        "_, record = tf.TFRecordReader().read(files)\n"
        "x = tf.reshape(tf.decode_raw(record, tf.uint8), [4])\n",
        f"x = tf.train.batch([x], 2)\n{_RUN}",
    ),
    "division": Use("x = len(sys.argv)\n", "print tf.placeholder(tf.int32), x / 2\n"),
    "image": Use(
        "x = tf.placeholder(tf.float32, [4, 4, 3])\n", "tf.image.per_image_standardization(x)\n"
    ),
    "numpy": Use(
        "x = np.zeros(3, np.uint8)\n",
        "print(int(x), x[0] * 300, np.array([x, x]), x.tostring(), tf.Session())\n",
    ),
}


class Program(NamedTuple):
    steps: str  # The body of `main`, between a use's start and end.
    definitions: str = ""
    files: tuple[tuple[str, str], ...] = ()


def each(size: int, template: str) -> str:
    return "".join(template.format(n=n, next=n + 1) for n in range(size))


def modules(size: int, name: str, template: str) -> tuple[tuple[str, str], ...]:
    texts = (IMPORTS + template.format(n=n, next=n + 1) for n in range(size))
    return tuple((f"{name}{n}.py", text) for n, text in enumerate(texts))


def ladders(size: int) -> Program:
    rungs = each(20, "elif i == {next}:\n    x = x * {next} + x\n")
    ladder = indent(f"if j:\n    x = x + 1\n{rungs}", " " * 8)
    return Program(f"for i in range(2):\n    for j in range(2):\n{ladder}" * (size // 20))


def attributes(size: int) -> Program:
    steps = each(size, "        if options[{n}]:\n            self.x = self.x + {n}\n")
    start = "class Steps(object):\n    def run(self, x, options):\n        self.x = x\n"
    return Program("x = Steps().run(x, sys.argv)\n", f"{start}{steps}        return self.x\n")


def methods(size: int) -> Program:
    steps = each(size, "    def step{n}(self):\n        self.x = self.x + {n}\n")
    start = "class Steps(object):\n    def __init__(self, x):\n        self.x = x\n"
    calls = each(size, "steps.step{n}()\n")
    return Program(f"steps = Steps(x)\n{calls}x = steps.x\n", start + steps)


def subclasses(size: int) -> Program:
    base = "class Base(object):\n    def run(self, x):\n        return self.step(x)\n"
    heir = "class Step{n}(Base):\n    def step(self, x):\n        return x + {n}\n"
    return Program(each(size, "x = Step{n}().run(x)\n"), base + each(size, heir))


def helpers(size: int) -> Program:
    helper = "def step{n}(x):\n    return step{next}(x) + step{next}(x * 2)\n"
    return Program("x = step0(x)\n", f"{each(size, helper)}def step{size}(x):\n    return x\n")


def far_receivers(size: int) -> Program:
    """One method with many callers, each of which has its object from far away."""
    copies = each(12, "    held{next} = held{n}\n")
    caller = f"def call{{n}}(x):\n    held0 = Steps()\n{copies}    return held12.step(x)\n"
    start = "class Steps(object):\n    def step(self, x):\n        return x + 1\n"
    return Program(f"x = call{size - 1}(x)\n", start + each(size, caller))


def diamonds(size: int) -> Program:
    size //= 2
    top = "import left{n}, right{n}\ndef step(x):\n    return left{n}.step(x) + right{n}.step(x)\n"
    side = "import top{next}\ndef step(x):\n    return top{next}.step(x)\n"
    files = modules(size, "top", top) + modules(size, "left", side) + modules(size, "right", side)
    last = f"top{size}.py", "def step(x):\n    return x\n"
    return Program("x = top0.step(x)\n", "import top0\n", (*files, last))


def small_files(size: int) -> Program:
    files = modules(size, "part", "def step{n}(x):\n    return x + tf.to_int32({n})\n")
    return Program(each(size, "x = part{n}.step{n}(x)\n"), each(size, "import part{n}\n"), files)


def dataset_chain(size: int) -> Program:
    steps = each(size, "data = data.map(lambda item: item + {n})\n")
    end = "x = x + data.make_one_shot_iterator().get_next()\n"
    return Program(f"data = tf.data.Dataset.range(9)\n{steps}{end}")


def repeated(template: str, definitions: str = "") -> Callable[[int], Program]:
    return lambda size: Program(each(size, template), definitions)


SHAPES: dict[str, Callable[[int], Program]] = {
    "chain": repeated("x = x + {n}\n"),
    "names": lambda size: Program(f"x0 = x\n{each(size, 'x{next} = x{n} + 1; ')}x = x{size}\n"),
    "optional": repeated("if len(sys.argv) > {n}:\n    x = x + {n}\n"),
    "tries": repeated("try:\n    x = x + {n}\nexcept ValueError:\n    x = x * 2\n"),
    "closures": repeated("def step{n}():\n    return x + {n}\nx = step{n}()\n"),
    "lists": repeated("held = [x]\nheld.append(x + {n})\nx = held[0]\n"),
    "optional_lists": lambda size: Program(
        "held = [x]\n" + each(size, "if sys.argv[{n}]:\n    held = [x + {n}]\n") + "x = held[0]\n"
    ),
    "one_callee": repeated("x = step(x, {n})\n", "def step(x, n):\n    return x + n\n"),
    **{
        shape.__name__: shape
        for shape in (ladders, attributes, methods, subclasses, helpers, diamonds, small_files)
    },
    "far_receivers": far_receivers,
    "dataset_chain": dataset_chain,
}


def work(shape: str, use: str, size: int) -> Work:
    steps, definitions, files = SHAPES[shape](size)
    body = indent(USES[use].start + steps + USES[use].end, "    ")
    main = f"{IMPORTS}{definitions}def main():\n{body}main()\n"
    texts = {"main.py": main, **dict(files)}
    return Work(f"{shape}-{use}-{size}", {path: text.encode() for path, text in texts.items()})


def cpu_seconds(tool: Tool, tree: Work) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    with started(tool, tree):
        pass
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--use", nargs="+", choices=USES, default=USES)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="write the larger programs here, to profile them")
    parser.add_argument("--tfmigrate", type=program, default="tfmigrate")
    args = parser.parse_args()
    command = [args.tfmigrate, "rewrite", "--dry-run"]
    tool = Tool("rewrite", lambda path: [*command, str(path)], (0, 1), writes=False)
    cpu_seconds(tool, work("chain", "queue", 2))  # Fills the cache of bytecode.
    print(f"| Shape | Use | {args.size} steps | Twice that | Ratio |\n" + "|---" * 5 + "|")
    for shape in args.shape:
        for use in args.use:
            trees = [work(shape, use, size) for size in (args.size, 2 * args.size)]
            for path, data in trees[1].files.items() if args.keep else ():
                (folder := args.keep / trees[1].name).mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(data)
            start_up = cpu_seconds(tool, work(shape, use, 2))
            small, large = (cpu_seconds(tool, tree) - start_up for tree in trees)
            ratio = f"{large / small:.1f}" if small > 0.05 else "too quick"
            print(f"| {shape} | {use} | {small:.2f} s | {large:.2f} s | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
