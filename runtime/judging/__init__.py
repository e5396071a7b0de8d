"""From an engine's trees to one answer, with its confidence, status and relations."""
