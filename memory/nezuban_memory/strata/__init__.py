"""Read strata: dated Markdown notes that are never rewritten."""
