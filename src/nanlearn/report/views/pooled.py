"""What a report of pooled estimates says."""

from nanlearn.evaluate.rubin import Pooled
from nanlearn.report.summary import PAGE_ROWS, Grid, Note, Report, Section
from nanlearn.report.views.wording import methods


def describe(result: Pooled) -> Report:
    """Each term's estimate and interval, and whether there were draws enough."""
    frame = result.to_frame()
    rows = [
        [
            row.Index,
            f"{row.estimate:.4g}",
            f"{row.std_error:.3g}",
            f"{row.ci_low:.4g} to {row.ci_high:.4g}",
            f"{row.p_value:.2g}",
            f"{row.missing_information:.0%}",
        ]
        for row in frame.itertuples()
    ]
    interval = f"{100 * result.level:g}% interval"
    header = ["Term", "Estimate", "Standard error", interval, "p", "Missing information"]
    blocks: list[Grid | Note] = [Grid(header, rows, brief=PAGE_ROWS)]
    if (wanted := round(100 * frame["missing_information"].max())) > result.n_draws:
        advice = f"For standard errors that change little with the seed, take {wanted} draws."
        blocks.append(Note(advice, brief=True))
    return Report(
        "Pooled estimates",
        {"Draws": str(result.n_draws)},
        [Section("Estimates", blocks)],
        methods(
            f"We combined estimates from {result.n_draws} imputed tables by Rubin's rules.",
            seed=None,
        ),
    )
