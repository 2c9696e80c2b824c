"""Steps on images, draws and callbacks, which the shim's `per_example` does for each row."""

import ast
from dataclasses import dataclass, field
from typing import cast

from tfmigrate.codemods.analysis.apis.traits import PER_EXAMPLE

from .example_values import Items, Tensor, Value, require, unknown_rank
from .row_wise import RowWise, short_name
from .segment import BatchEdit

# With their parameters after the image. The shim's functions of these names draw for each image.
_AUGMENTATIONS = {
    **dict.fromkeys(("random_flip_left_right", "random_flip_up_down"), ""),
    **dict.fromkeys(("random_brightness", "random_hue"), "max_delta"),
    **dict.fromkeys(("random_contrast", "random_saturation"), "lower upper"),
}
# These take one image or a batch of them.
_IMAGE_STEPS = {
    **dict.fromkeys(("flip_left_right", "flip_up_down", "per_image_standardization"), ""),
    **dict.fromkeys(
        ("resize_image_with_crop_or_pad", "resize_with_crop_or_pad"), "target_height target_width"
    ),
}


@dataclass
class PerExample(RowWise):
    # Edits after which the code still takes one example.
    swaps: list[BatchEdit] = field(default_factory=list, init=False)
    may_swap: bool = field(default=True, init=False)

    def _call(self, node: ast.Call, api: str) -> Value:
        match name := short_name(api):
            case "random_crop":
                return self._random_crop(node)
            case "py_func" | "numpy_function" if not self.is_shared:
                return self._py_func(node)
        if name in _AUGMENTATIONS:
            return self._augment(node, name)
        return self._image_step(node, name) if name in _IMAGE_STEPS else super()._call(node, api)

    def _image(self, call: ast.Call, settings: str) -> Tensor:
        """The first argument of a call whose others are the same for all examples."""
        arguments = self._arguments(call, f"image {settings}")
        image = self._tensor(arguments.pop("image"))
        require(not any(map(self._varies, arguments.values())))
        return image

    def _image_step(self, call: ast.Call, name: str) -> Value:
        image = self._image(call, _IMAGE_STEPS[name])
        require(image.rank == 3)
        if name == "per_image_standardization" and self.result.is_random and self.may_swap:
            self._swap(call, name)
        elif name == "per_image_standardization":
            require(self.result.is_small)  # The sum over one large image is split among threads.
        elif "crop_or_pad" in name:
            sizes = [*call.args, *(keyword.value for keyword in call.keywords)]
            sizes = [size for size in sizes if not self._varies(size)]
            require(all(map(self._is_number, sizes)))
            self.result.is_small &= self._is_small(list(map(self.at.at, sizes)))
        return image

    def _augment(self, call: ast.Call, name: str) -> Value:
        image = self._image(call, _AUGMENTATIONS[name])
        # Of an example that holds several images, only a flip drew for each.
        require(image.rank == 3 or (image.rank > 3 and "flip" in name))
        self._swap(call, name)
        return image

    def _random_crop(self, call: ast.Call) -> Value:
        arguments = self._arguments(call, "value size")
        self._tensor(arguments["value"])
        size = arguments["size"]
        sizes = getattr(size, "elts", [])
        require(bool(sizes) and not self._varies(size))
        require(not any(isinstance(item, ast.Starred) for item in sizes))
        self._swap(call, "random_crop")
        return Tensor(len(sizes))

    def _py_func(self, call: ast.Call) -> Value:
        """Only one: the calls of two took turns, and may share state."""
        arguments = self._arguments(call, "func inp Tout")
        inputs, dtypes = getattr(arguments["inp"], "elts", []), arguments["Tout"]
        require(bool(inputs) and not self._varies(arguments["func"]))
        for tensor in inputs:
            if not self._tensor(tensor, even=False).even:
                self._decode_ragged(tensor)
        require(not self.result.has_py_func)
        self.result.has_py_func = True
        self._swap(call, "py_func")
        listed = getattr(dtypes, "elts", None)
        require(all(self.at.module.api(d).startswith("tf.") for d in listed or [dtypes]))
        results = [Tensor(unknown_rank(i), even=False) for i, _ in enumerate(listed or [dtypes])]
        return Items(tuple(results)) if listed else results[0]

    def _decode_ragged(self, given: ast.expr) -> None:
        """Bytes of any length may go straight from `decode_raw` to a callback."""
        place = self.at.at(given)
        made = place.flow.reaching(given) if isinstance(given, ast.Name) else []
        is_only_use = len(made) == 1 and len(made[0].reads) == 1 and made[0].node
        value = place.module.assigned_value(made[0].node or given) if is_only_use else given
        require(isinstance(value, ast.Call) and place.at(value).called_api.endswith(".decode_raw"))
        self._swap(cast(ast.Call, value), "decode_raw")

    def _swap(self, call: ast.Call, name: str) -> None:
        """Calls the shim's function of this name, unless an earlier pipeline saw to that."""
        if self.at.at(call).called_api.startswith(PER_EXAMPLE):
            return
        require(self.may_swap and all(keyword.arg != "name" for keyword in call.keywords))
        module, callee = PER_EXAMPLE.rstrip("."), call.func
        self.swaps.append(
            lambda editor, imports: editor.replace(
                callee, f"{imports.name_for(module, callee)}.{name}"
            )
        )
