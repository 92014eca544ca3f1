"""What a window loses by being cut from its note, so that a snippet or a label can keep it."""

from clinrex.reader.mentions import reader_of
from clinrex.reader.roles import CARRIED_ON
from clinrex.reader.word_files import built_in_words
from clinrex.text.values import document_of

_LONGEST_SENTENCE_START = 300


def text_above(text: str, start: int) -> str:
    """The heading, table header or list's lead-in over a place in a plain text, and its sentence's start.

    Read just before the window, it gives the window's numbers the section and context that the note does.

    >>> text_above("FAMILY HISTORY: Unknown. Her father weighs 90 kg", 36)
    'FAMILY HISTORY:\\nHer father '
    """
    document = document_of(text)
    reader = reader_of(document, built_in_words())
    if not 0 < start < len(document.text):
        return ""
    sentence, end = reader.layout.sentence_at(start)
    for mention in reader.mentions(start, end):
        if mention.role == CARRIED_ON and mention.named_at:  # As in "It was 2.9. Repeat was 3.6".
            sentence = min(sentence, reader.layout.sentence_at(mention.named_at[0])[0])
        if mention.specimen:
            sentence = min(sentence, reader.layout.sentence_at(mention.specimen[0])[0])
    sentence = max(sentence, start - _LONGEST_SENTENCE_START)
    heading, header = reader.layout.heading_at(start), reader.tables.header_above(start)
    lines = [document.text[slice(*heading)] + ":"] if heading[0] < heading[1] <= sentence else []
    for span in (reader.layout.lead_in(sentence), header and header[:2]):
        if span and heading[1] <= span[0] and span[1] <= sentence:
            lines.append(document.text[span[0] : span[1]].rstrip())
    return "".join(f"{line}\n" for line in lines) + document.text[sentence:start].lstrip()
