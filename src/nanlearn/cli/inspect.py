"""`nanlearn inspect`."""

from nanlearn.cli import options, tables
from nanlearn.cli.console import about, show
from nanlearn.cli.reading import reading_options
from nanlearn.files.options import ReadOptions


@reading_options
def inspect(
    file: options.TableArgument,
    reading: ReadOptions,
    target: options.OptionalTarget = None,
    group: options.Group = None,
    as_json: options.Json = False,
    html: options.Html = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Describe a table's holes, and look for what would mislead an analysis.

    Example: nanlearn inspect examples/colic.csv --target outcome --html colic.html
    """
    from nanlearn.diagnose.inspect import inspection

    options.check_outputs([html], [file], overwrite)
    with about(file):
        source = tables.read(file, reading, target=target)
        groups = None if target is None else tables.split(source, target, group)[2]
        source.frame.attrs.pop("group_column", None)  # Or it would overrule --group none.
        result = inspection.inspect(source.frame, target, groups=groups, random_state=seed)
    show(result, as_json, html)
