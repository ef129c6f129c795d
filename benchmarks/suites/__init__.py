"""One module a topic, each with `run(setup) -> list[Section]`."""
