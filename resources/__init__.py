"""Icons, the style sheet, disease templates and fitted weights."""
