"""Icons, the style sheet, disease templates and the starter model."""
