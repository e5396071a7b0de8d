"""From raw text to quantities and token ids. Training and serving both read text here."""
