"""Relational steps for code that works on a table one step at a time, as PySpark, pandas and Polars do.

Nothing here knows any syntax. A reader describes what the code does with three things:

- A `Column` (`columns`) is an expression: the columns that it uses, each with its effect. It is bound to no frame.
- A `Frame` (`frame`) is a table's value after some step. It never changes; each step gives a new one. The steps are
  the functions of `steps` (one frame in), `combining` (several in) and `reshaping` (groups, pivots, structs).
- A `FrameLog` (`log`) makes the first frames, and is told which are named, written or shown. `changes` has the
  writes that change a table in place. When the code has been read, the log gives the operations.

>>> from lineage_core.model import Mode, Name, Span
>>> from lineage_core.readers.frames import columns, steps
>>> from lineage_core.readers.frames.log import FrameLog
>>> log, first, second, third = FrameLog(), Span(1, 1), Span(2, 2), Span(3, 3)
>>> orders = log.read(Name(("orders",)), first)
>>> total = columns.computed([columns.named("qty", second), columns.named("price", second)], second)
>>> priced = steps.with_columns(orders, [total.called("total")], second)
>>> log.name(priced, "priced", Span(1, 2))
>>> log.write(priced, Name(("totals",)), Mode.REPLACE, third)
>>> [(str(operation.inputs[0].name), str(operation.outputs[0].name)) for operation, _, _ in log.finish()]
[('orders', 'priced'), ('priced', 'totals')]

Give each step the narrowest span that shows it, such as one method call of a chain. That is the proof of the columns
that it makes. A column that only passes through a step gets no proof from it.

A frame with a name becomes a version of a temporary asset, and the steps since the last such frame are its column plan
(`units`, `lowering`). A run of steps that add, drop or rename columns costs only what it changes (`overlay`). A frame
that nothing uses still counts as a reader, so make none that the code does not make.
"""
