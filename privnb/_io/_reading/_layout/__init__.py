"""Where the table lies in a grid of text: its header and its rows."""
