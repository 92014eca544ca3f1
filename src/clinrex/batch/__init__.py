"""Floor 6: streams of notes through workers, databases or Spark, and summaries."""
