"""Floor 0: records, tokens, keyword windows, the lexicon and parsed values. Standard library only."""
