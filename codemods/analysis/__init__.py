"""What values a name can hold and what a piece of code can do, across the whole tree.

Rules start from a `Project`, ask `Facts`, and point at code with a `Place`. Behind those:

- `flow`: which assignments reach which reads in one function.
- `values` and `origins`: the trail back through variables, calls, attributes and items.
- `constants`, `types` and `effects`: what that trail shows. `solver` answers each question once.
- `guards`, `repetition` and `exports`: whether code runs, how often, and who sees its variables.
- `programs`: outlines, imports, and how each program starts.
- `apis`: what is known of the libraries' names.
"""
