"""A model's card as HTML: for a notebook, the labelling page and the report."""

from clinrex.display import html
from clinrex.display.card import LISTS_TITLE, cells, sections, summary, wording
from clinrex.display.legend import notes, pattern_legend
from clinrex.display.links import link_html
from clinrex.display.overview import Overview
from clinrex.display.phrases import Voice
from clinrex.display.trials import examples
from clinrex.display.voices import card_voice, exceptions, spelt_out
from clinrex.rules.readable import readable_conditions
from clinrex.rules.rule import Rule


def model_html(overview: Overview) -> str:
    """The card for a notebook or the labelling page. Its patterns are folded away."""
    model, made_up = overview.model, examples(overview)
    voice = card_voice(model, overview.language)
    parts = [html.tag("p", said) for said in (*overview.lead, exceptions(voice)) if said]
    for label in overview.summaries:
        parts += [html.tag("h3", label)] if len(overview.summaries) > 1 else []
        parts.append(html.tag("p", summary(overview, label)))
        for title, rules in sections(model, label).items():
            rows = [_html_row(overview, voice, rule, made_up.get(rule.id, "")) for rule in rules]
            parts.append(html.table(("rule", "points", title), rows, "number number text"))
    parts += map(link_html, overview.links)
    parts.append(lists_html(voice))
    closing = overview.workings(), " ".join(notes(overview)), f"{overview.identity()} {overview.privacy()}"
    parts += [html.tag("p", said) for said in closing]
    patterns = [(str(rule.id), readable_conditions(rule.conditions)) for rule in model.rules]
    folded = html.table((), patterns, "number rule") + html.table((), pattern_legend(model), "rule text")
    parts.append(f"<details>{html.tag('summary', 'The rules as patterns')}{folded}</details>")
    return html.styled(html.fragment(parts))


def _html_row(overview: Overview, voice: Voice, rule: Rule, example: str) -> tuple[str, str, str]:
    """The example and the counts stand beneath the sentence, so that a narrow panel has room for it."""
    number, points, positives, negatives = cells(rule)
    counts = f"{overview.counted} {positives}, others {negatives}" if positives else ""
    beneath = " · ".join(filter(None, (example and html.tag("i", example), counts)))
    said = html_lines(wording(rule, voice))
    return number, points, html.Markup(f'{said}<div class="clinrex-beneath">{beneath}</div>')


def lists_html(voice: Voice) -> str:
    """The named lists, spelt out. Empty if there are none."""
    lists = [(name, html_lines("\nor ".join(lines))) for name, lines in spelt_out(voice)]
    return html.tag("p", LISTS_TITLE) + html.table((), lists, "text text") if lists else ""


def html_lines(text: str) -> html.Markup:
    return html.Markup("<br>".join(map(html.escaped, text.split("\n"))))
