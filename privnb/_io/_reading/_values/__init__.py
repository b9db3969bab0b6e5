"""From a column of text to numbers, dates or codes."""
